"""Place and grid summaries of a spatial-tuning analysis."""

import numpy as np

from ehp_research.figures.marks import grid_panel
from ehp_sn.core.arrays import Array
from ehp_sn.figures import (
    Bars,
    FigureComposition,
    FigureData,
    FigureSelection,
    Image,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import BLACK, BLUE, GREY, ORANGE

_ANALYSIS = "analysis:spatial-tuning/v1"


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
    return FigureComposition(["aabb", keys[:4], keys[4:]], panels, caption, 0.8)


def _by_module(data: FigureData, values: Array) -> list[Mark]:
    x = data["module"] + 0.5 * (np.arange(len(values)) * 0.618 % 1 - 0.5)
    grid = data["is_grid_cell"]
    return [
        Points(x[~grid], values[~grid], "other unit", BLUE),
        Points(x[grid], values[grid], "grid cell", ORANGE, "h", 30),
    ]


def _grid(data: FigureData) -> FigureComposition:
    scores = data["grid_score"]
    summary = data["summary"]
    names = [str(module) for module in np.unique(data["module"])]
    scatter = [*_by_module(data, scores), Rule(0.8, "threshold", GREY, ":")]
    panels = {
        "a": Panel("Grid score", "Module", "Score", scatter, x_names=names, legend="below"),
        "b": Panel(
            "Peak spacing",
            "Module",
            "Cells",
            _by_module(data, data["spacing"]),
            x_names=names,
            legend="below",
        ),
        "c": _against_shuffles("Grid score", "Score", scores, data["grid_score_null"]),
        "d": _against_shuffles(
            "Fourfold score", "Score", data["fourfold_score"], data["fourfold_score_null"]
        ),
    }
    shown = list(zip("efgh", data["ids"], strict=False))
    for index, (key, unit) in enumerate(shown):
        label = "Correlation" if index == len(shown) - 1 else ""
        image = Image(data["autocorrelograms"][unit], label, "diverging", (-1, 1), centred=True)
        title = f"Unit {unit}: {scores[unit]:.2f}, p {data['grid_score_p'][unit]:.2f}"
        panels[key] = Panel(title, "Column shift", "" if index else "Row shift", [image])
    caption = (
        f"Grid cells among the entorhinal units: {_count(summary, 'grid', 'structure')}. Fourfold "
        f"cells: {_count(summary, 'fourfold', 'structure')}. Both must beat a family-wise shuffle "
        "null. Below are the autocorrelograms with the best grid scores, whether or not they pass."
    )
    keys = "".join(key for key, _ in shown).ljust(4, ".")
    return FigureComposition(["abcd", keys], panels, caption, 0.56)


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
