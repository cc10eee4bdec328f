"""Calling units grid, fourfold, band, border or place cells, against shuffles of their own walk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ehp_research.analyses import maps
from ehp_research.analyses.walk import Walk
from ehp_sn.core.arrays import Array, Arrays


class CellClass(NamedTuple):
    score: str
    threshold: float


# A unit that passes for several is given to the first. Shuffled 16 × 16 maps reach a grid score
# of 0.5 to 0.75 once in a hundred, so the customary 0.3 is too lax.
CLASSES = {
    "grid": CellClass("grid_score", 0.8),
    "fourfold": CellClass("fourfold_score", 0.8),
    "border": CellClass("border_score", 0.5),
    "band": CellClass("band_score", 0.6),
    "place": CellClass("spatial_information", 0.0),
}
MIN_STABILITY = 0.5
# A unit whose map varies less than this share of the most varied one's is silent.
SILENT = 1e-3
PLANTED_CELLS = 8
MIN_POWER = 0.75


def scores(rates: Array, walk: Walk, names: Sequence[str]) -> Arrays:
    found: Arrays = {}
    if "grid_score" in names or "fourfold_score" in names:
        symmetries = maps.symmetry_scores(maps.autocorrelograms(rates))
        found["grid_score"], found["fourfold_score"] = symmetries
    if "band_score" in names:
        found["band_score"] = maps.band_scores(rates)
    if "border_score" in names:
        found["border_score"] = maps.border_scores(rates, walk.walls)
    if "spatial_information" in names:
        found["spatial_information"] = maps.spatial_information(rates.clip(min=0), walk.visits)
    return found


def familywise_p(observed: Array, null: Array) -> Array:
    """Each unit's p-value against the best of all units in each shuffle (a max-T test).

    Scores are first standardised for each unit. Without the maximum, one unit in twenty would pass
    by chance. A shuffle in which a unit's score is undefined counts as one that it did not beat.
    """
    every = np.ma.masked_invalid(np.vstack([observed, null]))
    standard = ((every - every.mean(0)) / every.std(0)).filled(-np.inf)
    not_beaten = (standard.max(1)[:, None] >= standard[0]) | np.ma.getmaskarray(every)
    return not_beaten.mean(0)


def _has_the_form(name: str, rates: Array, walk: Walk, observed: Arrays) -> Array:
    """What a class needs besides its own score."""
    if name == "grid":
        return ~(observed["fourfold_score"] >= observed["grid_score"])
    if name == "border":
        return maps.follows_a_wall(rates, walk.walls)
    if name == "place":
        return maps.has_one_field(rates) & ~maps.follows_a_wall(rates, walk.walls)
    if name == "fourfold":
        # One round field has no lattice, though its ring may correlate with its own rotations.
        return ~maps.has_one_field(rates)
    return np.ones(len(rates), bool)


def classify(
    activity: Array, walk: Walk, classes: Sequence[str], shifts: Array, alpha: float
) -> Arrays:
    """From activity [steps, units]: `maps`, `stability`, each score with its `_null` and `_p`,
    and `is_NAME_cell` for each of `classes`."""
    activity = activity.astype(np.float64)
    rates = walk.rate_maps(activity)
    middle = len(activity) // 2
    halves = (walk.rate_maps(activity, steps=half) for half in (slice(middle), slice(middle, None)))
    stability = maps.map_correlations(*halves)
    spread = np.nanstd(rates, (1, 2))
    # A place field may lie where one half of the walk never went, which leaves this undefined.
    tested = (spread > SILENT * spread.max()) & ~(stability < MIN_STABILITY)
    names = [CLASSES[name].score for name in classes]
    observed = scores(rates, walk, names)
    nulls = {name: np.full((len(shifts), len(rates)), np.nan) for name in observed}
    kept = np.ascontiguousarray(activity[:, tested])
    for index, shift in enumerate(shifts if tested.any() else ()):
        for name, score in scores(walk.rate_maps(kept, shift), walk, names).items():
            nulls[name][index, tested] = score
    found = {"maps": rates, "stability": stability, **observed}
    for name, null in nulls.items():
        found |= {f"{name}_null": null, f"{name}_p": familywise_p(observed[name], null)}
    uncalled = tested
    for name in (name for name in CLASSES if name in classes):
        score, threshold = CLASSES[name]
        called = uncalled & (observed[score] > threshold) & (found[f"{score}_p"] <= alpha)
        found[f"is_{name}_cell"] = called = called & _has_the_form(name, rates, walk, observed)
        uncalled = uncalled & ~called
    return found


def ideal_cell(name: str, walk: Walk, generator: np.random.Generator) -> Array:
    """A noiseless map [height, width] of one class, at a random size, angle and position."""
    rows, columns = np.indices(walk.passable.shape)
    side = min(walk.passable.shape)
    row, column = generator.choice(np.argwhere(walk.passable))
    if name == "border":
        return np.exp(-walk.walls[generator.integers(len(walk.walls))])
    if name == "place":
        radius = max(side / 10, 0.7)
        return np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / (2 * radius**2))
    angles = {"grid": (0, 60, 120), "fourfold": (0, 90), "band": (0,)}[name]
    # Four cells is about the finest spacing that a raster can show.
    spacing = generator.uniform(4, max(side / 2, 4))
    wavelength = spacing * (np.sqrt(3) / 2 if name == "grid" else 1)
    turned = np.radians(np.array(angles) + generator.uniform(0, 180))[:, None, None]
    along = (rows - row) * np.sin(turned) + (columns - column) * np.cos(turned)
    return np.cos(2 * np.pi * along / wavelength).sum(0).clip(min=0)


def detection_rate(name: str, walk: Walk, shifts: Array, alpha: float) -> float:
    """The share of ideal cells of a class that the test finds, in this arena and on this walk."""
    generator = np.random.default_rng(0)
    cells = np.stack([ideal_cell(name, walk, generator) for _ in range(PLANTED_CELLS)])
    activity = walk.sample(cells)
    return float(classify(activity, walk, [name], shifts, alpha)[f"is_{name}_cell"].mean())
