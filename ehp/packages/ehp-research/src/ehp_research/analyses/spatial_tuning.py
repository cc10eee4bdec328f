"""How many units of each class a model has, or that the arena cannot show the class."""

import math

import numpy as np
from pydantic import Field, NonNegativeInt

from ehp_research.analyses import maps
from ehp_research.analyses.cell_classes import MIN_POWER, classify, detection_rate
from ehp_research.analyses.walk import Walk
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.random import Seed
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.definitions import Analysis
from ehp_sn.errors import require

NOT_MEASURABLE = "not measurable"
STRUCTURE_CLASSES = ("grid", "fourfold", "band", "border")


class SpatialTuningSettings(Settings):
    # A model's code is relative to where a walk began. Traced walks are therefore pooled only if
    # all begin at one place; otherwise this one is used, without its first `skip_fraction`.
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


def _median(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else None


def _structure_steps(arrays: Arrays, case: int, late: slice) -> tuple[list[int], slice]:
    traced = len(arrays["traces/structure"])
    starts = arrays["cases/position"][:traced, 0]
    walls = arrays["cases/passable"][:traced]
    if traced > 1 and (starts == starts[0]).all() and (walls == walls[0]).all():
        return list(range(traced)), slice(None)
    return [case], late


def compute(
    settings: SpatialTuningSettings, arrays: Arrays, attributes: Tree
) -> tuple[Tree, Arrays]:
    case = settings.case
    traced = len(arrays["traces/structure"])
    require(case < traced, f"case must be below {traced}, the number traced.", "invalid_value")
    late = slice(int(settings.skip_fraction * arrays["cases/position"].shape[1]), None)
    cases, steps = _structure_steps(arrays, case, late)
    walk = Walk.of(arrays, attributes, cases, steps)
    activity = np.concatenate(arrays["traces/structure"][cases, steps])
    counts, derived = _cells(activity, walk, STRUCTURE_CLASSES, settings)
    derived["structure_maps"] = rates = derived.pop("maps")
    derived["autocorrelograms"] = maps.autocorrelograms(rates)
    derived["spacing"] = maps.spacings(derived["autocorrelograms"])
    modules = len(attributes["model"].get("module_scales", [1]))
    sizes = attributes["model"].get("structure_sizes", [len(rates) // modules] * modules)
    derived["module"] = np.repeat(np.arange(len(sizes)), sizes)
    # Place units are tied to symbols, which differ between walks.
    one_walk = Walk.of(arrays, attributes, [case], late)
    place_activity = arrays["traces/place"][case, late].clip(min=0)
    place_counts, place = _cells(place_activity, one_walk, ("place",), settings)
    if place_counts["place_cells"] != NOT_MEASURABLE:
        place["place_maps"] = place_maps = place.pop("maps")
        peaks = np.nan_to_num(place_maps).reshape(len(place_maps), -1).argmax(1)
        place["field_centre"] = np.stack(np.unravel_index(peaks, walk.passable.shape), 1)
        derived = place | {"visits": one_walk.visits} | derived
    is_grid = derived["is_grid_cell"]
    summary: Tree = {
        "structure_units": len(rates),
        **counts,
        "median_grid_score": _median(derived["grid_score"][is_grid]),
        "median_grid_spacing": _median(derived["spacing"][is_grid]),
        "place_units": place_activity.shape[1],
        **place_counts,
        "cells_visited": int((walk.visits > 0).sum()),
    }
    for module in range(len(sizes) if sizes[1:] and is_grid.any() else 0):
        own = is_grid & (derived["module"] == module)
        spacing = _median(derived["spacing"][own])
        summary[f"module_{module}"] = {"grid_cells": int(own.sum()), "median_grid_spacing": spacing}
    return summary, derived


SPATIAL_TUNING = Analysis(
    "analysis:spatial-tuning/v1",
    "Rate maps, and grid, fourfold, band, border and place cells, against shuffles",
    SpatialTuningSettings,
    ("traces/structure", "traces/place", "cases/position", "cases/passable"),
    compute,
)
