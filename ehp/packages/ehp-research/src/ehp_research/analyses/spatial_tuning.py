"""How many units of each class a model has, or that the arena cannot show the class."""

import math

import numpy as np
from pydantic import Field, NonNegativeInt

from ehp_research.analyses import maps
from ehp_research.analyses.cell_classes import MIN_POWER, Walk, classify, detection_rate
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.random import Seed
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.definitions import Analysis
from ehp_sn.errors import require

NOT_MEASURABLE = "not measurable"
STRUCTURE_CLASSES = ("grid", "fourfold", "band", "border")


class SpatialTuningSettings(Settings):
    # One walk only: a model's code is relative to where the walk began.
    case: NonNegativeInt = 0
    skip_fraction: float = Field(0.25, ge=0, le=0.9)
    shuffles: int = Field(199, ge=19, le=10_000)
    alpha: float = Field(0.05, gt=0, lt=1)
    seed: Seed = 0


def _cells(
    activity: Array, walk: Walk, classes: tuple[str, ...], settings: SpatialTuningSettings
) -> tuple[Tree, Arrays]:
    """The count of each class, and the arrays of `classify`."""
    fractions = np.random.default_rng(settings.seed).uniform(0.1, 0.9, settings.shuffles)
    shifts = (fractions * len(activity)).astype(int)
    found = classify(activity, walk, classes, shifts, settings.alpha)
    # Ideal cells beat nearly every shuffle or few, so a short null tells which.
    few = shifts[: math.ceil(2 / settings.alpha)]
    counts: Tree = {}
    for name in classes:
        measurable = detection_rate(name, walk, few, settings.alpha) >= MIN_POWER
        found[f"is_{name}_cell"] &= measurable
        count = int(found[f"is_{name}_cell"].sum())
        counts[f"{name}_cells"] = count if measurable else NOT_MEASURABLE
    return counts, found


def compute(
    settings: SpatialTuningSettings, arrays: Arrays, attributes: Tree
) -> tuple[Tree, Arrays]:
    case = settings.case
    traced = len(arrays["traces/structure"])
    require(case < traced, f"case must be below {traced}, the number traced.", "invalid_value")
    position = arrays["cases/position"][case]
    kept = slice(int(settings.skip_fraction * len(position)), None)
    walk = Walk(position[kept], arrays["cases/passable"][case].astype(bool))
    counts, structure = _cells(
        arrays["traces/structure"][case, kept], walk, STRUCTURE_CLASSES, settings
    )
    place_activity = arrays["traces/place"][case, kept].clip(min=0)
    place_counts, place = _cells(place_activity, walk, ("place",), settings)
    structure_maps = structure.pop("maps")
    place_maps = place.pop("maps")
    correlograms = maps.autocorrelograms(structure_maps)
    sizes = attributes["model"].get("structure_sizes", [len(structure_maps)])
    peaks = np.nan_to_num(place_maps).reshape(len(place_maps), -1).argmax(1)
    derived = (place | structure) | {
        "visits": walk.visits,
        "structure_maps": structure_maps,
        "place_maps": place_maps,
        "autocorrelograms": correlograms,
        "spacing": maps.spacings(correlograms),
        "module": np.repeat(np.arange(len(sizes)), sizes),
        "field_centre": np.stack(np.unravel_index(peaks, walk.passable.shape), 1),
    }
    grid_scores = derived["grid_score"][derived["is_grid_cell"]]
    summary = {
        "structure_units": len(structure_maps),
        **counts,
        "median_grid_score": float(np.median(grid_scores)) if len(grid_scores) else None,
        "place_units": len(place_maps),
        **place_counts,
        "cells_visited": int((walk.visits > 0).sum()),
    }
    return summary, derived


SPATIAL_TUNING = Analysis(
    "analysis:spatial-tuning/v1",
    "Rate maps, and grid, fourfold, band, border and place cells, against shuffles",
    SpatialTuningSettings,
    ("traces/structure", "traces/place", "cases/position", "cases/passable"),
    compute,
)
