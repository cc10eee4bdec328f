"""Rate maps, cell counts and remapping."""

import dataclasses
import math
from typing import TYPE_CHECKING

import numpy as np

from ehp_research.figures.marks import grid_panel
from ehp_sn.core.arrays import Array
from ehp_sn.figures import (
    Bars,
    FigureComposition,
    FigureData,
    FigureSelection,
    Image,
    Labels,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import BLACK, BLUE, GREY, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ANALYSIS = "analysis:spatial-tuning/v1"
_CLASSES = ("grid", "fourfold", "band", "border")
_GALLERY_UNITS = 32
_MAX_PAIRS = 1000


def _against_shuffles(title: str, x_label: str, scores: Array, null: Array) -> Panel:
    scores = scores[np.isfinite(scores)]
    shuffles = len(null)
    null = null[np.isfinite(null)]
    edges = np.histogram_bin_edges(np.concatenate([scores, null]), 20)
    middles = (edges[1:] + edges[:-1]) / 2
    marks = [
        Bars(middles, np.histogram(scores, edges)[0], 0.9 * (edges[1] - edges[0]), "units"),
        Line(middles, np.histogram(null, edges)[0] / shuffles, "shuffled", BLACK, "--"),
    ]
    return Panel(title, x_label, "Units", marks, legend="below")


def _count(summary: FigureData, name: str, units: str) -> str:
    count = summary[f"{name}_cells"]
    if isinstance(count, str):
        return f"{count}, since the test misses even ideal ones in this arena and walk"
    return f"{count} of {summary[f'{units}_units']}"


def _place(data: FigureData) -> FigureComposition:
    information = data["spatial_information"]
    is_place = data["is_place_cell"]
    summary = data["summary"]
    centres, counts = np.unique(data["field_centre"][is_place], axis=0, return_counts=True)
    density = np.where(data["visits"] > 0, 0.0, np.nan)
    density[tuple(centres.T)] = counts
    top = 2 * max(int(counts.max(initial=0) + 1) // 2, 1)
    panels = {
        "a": _against_shuffles(
            "Spatial information", "Bits", information, data["spatial_information_null"]
        ),
        "b": grid_panel("Field centres", [Image(density, "Place cells", limits=(0, top))]),
    }
    shown = list(zip("cdefghij", data["ids"], strict=False))
    for index, (key, unit) in enumerate(shown):
        rates = data["place_maps"][unit]
        row_end = index % 4 == 3 or index == len(shown) - 1
        title = f"Unit {unit}{'*' * bool(is_place[unit])}: {information[unit]:.1f} bits"
        image = Image(rates / np.nanmax(rates), "Rate / peak" if row_end else "")
        panels[key] = grid_panel(title, [image], "" if index % 4 else "Row")
    keys = "".join(key for key, _ in shown).ljust(8, ".")
    caption = (
        f"Place cells (*) among the hippocampal units: {_count(summary, 'place', 'place')}. They "
        "have spatial information above a family-wise shuffle null, and one compact field. The "
        "maps are the most informative units. White cells were not visited."
    )
    layout = [row for row in ("aabb", keys[:4], keys[4:]) if row.strip(".")]
    return FigureComposition(layout, panels, caption, 0.27 * len(layout))


def _by_module(data: FigureData, values: Array) -> list[Mark]:
    x = data["module"] + 0.5 * (np.arange(len(values)) * 0.618 % 1 - 0.5)
    grid = data["is_grid_cell"]
    return [
        Points(x[~grid], values[~grid], "other unit", BLUE),
        Points(x[grid], values[grid], "grid cell", ORANGE, "h", 30),
    ]


def _grid_charts(data: FigureData) -> dict[str, Panel]:
    """Only those with something to show. A small arena leaves scores and spacings undefined."""
    scores = data["grid_score"]
    names = [str(module) for module in np.unique(data["module"])]
    charts: dict[str, Panel] = {}
    if np.isfinite(scores).any():
        marks = [*_by_module(data, scores), Rule(0.8, "threshold", GREY, ":")]
        charts["a"] = Panel("Grid score", "Module", "Score", marks, x_names=names, legend="below")
    if np.isfinite(data["spacing"]).any():
        marks = _by_module(data, data["spacing"])
        limits = (0, 1.1 * np.nanmax(data["spacing"]))
        charts["b"] = Panel("Peak spacing", "Module", "Cells", marks, limits, names, "below")
    for key, name in (("c", "grid"), ("d", "fourfold")):
        own, null = (data[f"{name}_score{suffix}"] for suffix in ("", "_null"))
        if np.isfinite(own).any():
            charts[key] = _against_shuffles(f"{name.capitalize()} score", "Score", own, null)
    return charts


def _grid(data: FigureData) -> FigureComposition:
    summary = data["summary"]
    caption = (
        f"Grid cells among the entorhinal units: {_count(summary, 'grid', 'structure')}. Fourfold "
        f"cells: {_count(summary, 'fourfold', 'structure')}."
    )
    if not data["ids"]:
        note = Labels([0.5], [0.5], ["No unit has a grid score in so small an arena."])
        panel = Panel("", "", "", [note], frame=False)
        nothing = FigureComposition(["a"], {"a": panel}, caption, 0.08)
        return dataclasses.replace(nothing, narrow=nothing)
    charts = _grid_charts(data)
    correlograms: dict[str, Panel] = {}
    for index, (key, unit) in enumerate(zip("efgh", data["ids"], strict=False)):
        label = "Correlation" if index == min(len(data["ids"]), 4) - 1 else ""
        image = Image(data["autocorrelograms"][unit], label, "diverging", (-1, 1), centred=True)
        title = f"Unit {unit}: {data['grid_score'][unit]:.2f}, p {data['grid_score_p'][unit]:.3f}"
        correlograms[key] = Panel(title, "Column shift", "" if index else "Row shift", [image])
    caption += (
        " Both must beat the best of all units in 95% of shuffles of the positions. Below, the "
        "units with the best grid scores, whether or not they pass: each map's correlation with "
        "itself when shifted, in which a grid cell has six peaks around the middle."
    )
    columns = math.lcm(len(charts), len(correlograms))
    layout = ["".join(key * (columns // len(row)) for key in row) for row in (charts, correlograms)]
    return FigureComposition(layout, charts | correlograms, caption, 0.56)


def _tiled(tiles: Array, columns: int, gap: int) -> Array:
    """[units, height, width] as one image, each tile scaled to its own range and under a gap."""
    low = np.nanmin(tiles, (1, 2), keepdims=True)
    span = np.nanmax(tiles, (1, 2), keepdims=True) - low
    margins = ((0, -len(tiles) % columns), (gap, 0), (0, 1))
    padded = np.pad((tiles - low) / np.where(span > 0, span, 1), margins, constant_values=np.nan)
    return np.block([list(row) for row in padded.reshape(-1, columns, *padded.shape[1:])])


def _sheet(
    data: FigureData, units: list[int], called: dict[int, str], columns: int, caption: str
) -> FigureComposition:
    rates = data["structure_maps"]
    height, width = rates.shape[1:]
    columns = min(columns, len(units))
    gap = -(-width // 5)
    image = _tiled(rates[units], columns, gap)

    def paint(axes: "Axes") -> None:
        axes.imshow(image, vmin=0, vmax=1, interpolation="none")
        for index, unit in enumerate(units):
            row, column = divmod(index, columns)
            name = called.get(unit, "")
            score = f" {data['grid_score'][unit]:.2f}" if name == "grid" else ""
            above = (column * (width + 1) - 0.5, row * (height + gap) + gap - 0.7)
            text = f"{unit}: {name}{score}" if name else str(unit)
            axes.text(*above, text, size="small", va="bottom", color="black" if name else "grey")

    panel = Panel("", "", "", [paint], frame=False)
    aspect = min(max(image.shape[0] / image.shape[1], 0.15), 3)
    return FigureComposition(["a"], {"a": panel}, caption, aspect)


def _gallery(data: FigureData) -> FigureComposition:
    summary = data["summary"]
    called = {
        u: name for name in _CLASSES for u in np.flatnonzero(data[f"is_{name}_cell"]).tolist()
    }
    # Called cells come first. Without a grid score, as in a small world, units keep their order.
    order = data["ids"] or range(min(len(data["structure_maps"]), _GALLERY_UNITS))
    units = sorted(order, key=lambda unit: unit not in called)
    counts = "; ".join(f"{name} cells: {summary[f'{name}_cells']}" for name in _CLASSES)
    caption = (
        f"Where {len(units)} of the {summary['structure_units']} entorhinal units fire, "
        f"unsmoothed, each from its own least (dark) to its most (bright). In all, {counts}. "
        "Each map has its unit's number and class, and a grid cell's its grid score. White "
        "cells were not visited."
    )
    wide, narrow = (_sheet(data, units, called, columns, caption) for columns in (8, 4))
    return dataclasses.replace(wide, narrow=narrow)


def _remapping(data: FigureData) -> FigureComposition:
    panels: dict[str, Panel] = {}
    populations = (("a", "structure", "Entorhinal", BLUE), ("b", "place", "Hippocampal", ORANGE))
    for key, name, words, colour in populations:
        pairs = data[f"{name}_pairs"]
        first, second = pairs[:, :: pairs.shape[1] // _MAX_PAIRS + 1]
        found = data["summary"][name]
        result = "undefined"
        if found["p"] is not None:
            result = f"r = {found['relation_correlation']:.2f}, p = {found['p']:.3f}"
        marks = [Line([-1, 1], [-1, 1], "", GREY, ":"), Points(first, second, "", colour, size=5)]
        labels = ("Map correlation in environment 1", "In environment 2")
        panels[key] = Panel(f"{words} units: {result}", *labels, marks)
    caption = (
        "Each dot is a pair of units. Dots on the diagonal mean that units which fire together in "
        "one environment do so in another, as grid cells do; place cells that remap scatter. r is "
        f"the mean over {data['summary']['environments']} environments, each against the next, and "
        "p is against shuffled unit labels."
    )
    return FigureComposition(["ab"], panels, caption, 0.42)


def _role(*names: str) -> SourceRole:
    return SourceRole("analysis", _ANALYSIS, tuple(f"derived/{name}" for name in names))


HPC_PLACE_SUMMARY = array_figure(
    "figure:hpc-place-summary/v1",
    "Spatial information, field centres and the best rate maps",
    _role(
        "spatial_information",
        "spatial_information_null",
        "is_place_cell",
        "field_centre",
        "place_maps",
        "visits",
    ),
    _place,
    FigureSelection(8, "highest", "exclude"),
)
MEC_GRID_SUMMARY = array_figure(
    "figure:mec-grid-summary/v1",
    "Grid scores and spacing by module, and the best autocorrelograms",
    _role(
        "grid_score",
        "grid_score_null",
        "grid_score_p",
        "fourfold_score",
        "fourfold_score_null",
        "is_grid_cell",
        "spacing",
        "module",
        "autocorrelograms",
    ),
    _grid,
    FigureSelection(4, "highest", "exclude"),
)
MEC_RATE_MAPS = array_figure(
    "figure:mec-rate-maps/v1",
    "The rate maps of the entorhinal units with the best grid scores, and each one's class",
    _role("grid_score", "structure_maps", *(f"is_{name}_cell" for name in _CLASSES)),
    _gallery,
    FigureSelection(_GALLERY_UNITS, "highest", "exclude"),
)
REMAPPING_SUMMARY = array_figure(
    "figure:remapping/v1",
    "Relations between units in two environments",
    SourceRole(
        "analysis", "analysis:remapping/v1", ("derived/structure_pairs", "derived/place_pairs")
    ),
    _remapping,
)
