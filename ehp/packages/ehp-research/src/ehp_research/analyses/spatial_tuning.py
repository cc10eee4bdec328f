"""Which units are grid or place cells, judged against shuffles of one walk."""

import numpy as np
from pydantic import Field, NonNegativeInt

from ehp_research.analyses import maps
from ehp_sn.configuration import Settings, Tree
from ehp_sn.definitions import Analysis
from ehp_sn.errors import require
from ehp_sn.identity import Array, Seed
from ehp_sn.records import Arrays


class SpatialTuningSettings(Settings):
    # One walk only: a model's code is relative to where the walk began.
    case: NonNegativeInt = 0
    skip_fraction: float = Field(0.25, ge=0, le=0.9)
    shuffles: int = Field(199, ge=19, le=10_000)
    alpha: float = Field(0.05, gt=0, lt=1)
    seed: Seed = 0


def familywise_p(observed: Array, null: Array) -> Array:
    """Each unit's p-value against the best of all units in each shuffle (a max-T test).

    Scores are first standardised for each unit. Without the maximum, one unit in twenty would pass
    by chance.
    """
    scores = np.ma.masked_invalid(np.vstack([observed, null]))
    standard = ((scores - scores.mean(0)) / scores.std(0)).filled(-np.inf)
    return (standard.max(1)[:, None] >= standard[0]).mean(0)


def compute(
    settings: SpatialTuningSettings, arrays: Arrays, attributes: Tree
) -> tuple[Tree, Arrays]:
    traced = len(arrays["traces/structure"])
    require(
        settings.case < traced, f"case must be below {traced}, the number traced.", "invalid_value"
    )
    position, shape = arrays["cases/position"][settings.case], arrays["cases/passable"].shape[1:]
    kept = slice(int(settings.skip_fraction * len(position)), None)
    position, structure = position[kept], arrays["traces/structure"][settings.case, kept]
    place = arrays["traces/place"][settings.case, kept].clip(min=0)

    def measure(shift: int) -> Arrays:
        # Shifting in time keeps each unit's own dynamics, and breaks only their tie to position.
        shifted = np.roll(position, shift)
        structure_maps, visits = maps.rate_maps(structure, shifted, shape)
        place_maps = maps.rate_maps(place, shifted, shape)[0]
        correlograms = maps.autocorrelograms(structure_maps)
        grid, fourfold = maps.symmetry_scores(correlograms)
        return {
            "visits": visits,
            "structure_maps": structure_maps,
            "place_maps": place_maps,
            "autocorrelograms": correlograms,
            "grid_score": grid,
            "fourfold_score": fourfold,
            "spatial_information": maps.spatial_information(place_maps, visits),
        }

    derived, tested = measure(0), ("grid_score", "fourfold_score", "spatial_information")
    fractions = np.random.default_rng(settings.seed).uniform(0.1, 0.9, settings.shuffles)
    shuffled = (measure(int(fraction * len(position))) for fraction in fractions)
    nulls = np.array([np.hstack([scores[name] for name in tested]) for scores in shuffled])
    ends = np.cumsum([len(derived[name]) for name in tested])[:-1]
    passes: Arrays = {}
    for name, null in zip(tested, np.split(nulls, ends, 1), strict=True):
        derived |= {f"{name}_null": null, f"{name}_p": familywise_p(derived[name], null)}
        passes[name] = derived[f"{name}_p"] <= settings.alpha
    sizes = attributes["model"].get("structure_sizes", [structure.shape[1]])
    peaks = np.nan_to_num(derived["place_maps"]).reshape(place.shape[1], -1).argmax(1)
    derived |= {
        "spacing": maps.spacings(derived["autocorrelograms"]),
        "module": np.repeat(np.arange(len(sizes)), sizes),
        "field_centre": np.stack(np.unravel_index(peaks, shape), 1),
        "is_grid_cell": passes["grid_score"] & (derived["grid_score"] > 0),
        "is_fourfold_cell": passes["fourfold_score"] & (derived["fourfold_score"] > 0),
        "is_place_cell": passes["spatial_information"] & maps.has_one_field(derived["place_maps"]),
    }
    summary = {
        "structure_units": structure.shape[1],
        "units_with_a_grid_score": int(np.isfinite(derived["grid_score"]).sum()),
        "grid_cells": int(derived["is_grid_cell"].sum()),
        "fourfold_cells": int(derived["is_fourfold_cell"].sum()),
        "grid_scores_above_0.3": int((derived["grid_score"] > 0.3).sum()),
        "shuffled_grid_scores_above_0.3": float((derived["grid_score_null"] > 0.3).sum(1).mean()),
        "place_units": place.shape[1],
        "spatially_informative_units": int(passes["spatial_information"].sum()),
        "place_cells": int(derived["is_place_cell"].sum()),
        "cells_visited": int((derived["visits"] > 0).sum()),
    }
    return summary, derived


SPATIAL_TUNING = Analysis(
    "analysis:spatial-tuning/v1",
    "Rate maps, spatial information, grid and fourfold scores and spacing, against shuffles",
    SpatialTuningSettings,
    ("traces/structure", "traces/place", "cases/position", "cases/passable"),
    compute,
)
