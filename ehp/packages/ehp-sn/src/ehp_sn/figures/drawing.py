"""The Matplotlib backend. It sees a composition and a context, and nothing else."""

import dataclasses
import io
import threading
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from ehp_sn.figures import composition as marks
from ehp_sn.figures.spec import RenderContext

NARROW_INCHES = 5
_SCALES = {
    "sequential": mpl.colormaps["viridis"],
    "diverging": mpl.colormaps["RdBu_r"],
    "mask": LinearSegmentedColormap.from_list("mask", ["#FFFFFF", "#4D4D4D"]),
}
# No timestamps, so that equal figures are equal bytes.
_METADATA: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
# Matplotlib's settings are global, and telemetry draws from its own thread.
_LOCK = threading.Lock()


def _draw_mark(axes: Axes, mark: Any, font_points: float) -> None:
    colour = marks.PALETTE[getattr(mark, "colour", 0)]
    match mark:
        case marks.Image(values, label, scale, (low, high), centred):
            rows, columns = np.shape(values)
            extent = (-columns / 2, columns / 2, rows / 2, -rows / 2) if centred else None
            image = axes.imshow(
                values, _SCALES[scale], vmin=low, vmax=high, extent=extent, interpolation="none"
            )
            axes.spines[:].set_visible(True)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
            if label:
                bar = axes.inset_axes((1.05, 0, 0.06, 1))
                axes.figure.colorbar(image, bar, label=label, ticks=[low, (low + high) / 2, high])
        case marks.Line(x, y, label, _, style, marker):
            axes.plot(x, y, color=colour, ls=style, marker=marker, ms=3, label=label)
        case marks.Points(x, y, label, _, marker, size):
            edge: dict[str, Any] = (
                {} if marker in "x+" else {"edgecolors": "black", "linewidths": 0.3}
            )
            axes.scatter(x, y, size, colour, marker=marker, label=label, zorder=3, **edge)
        case marks.Bars(x, height, width, label):
            axes.bar(x, height, width, color=colour, label=label)
        case marks.Rule(y, label, _, style):
            axes.axhline(y, color=colour, ls=style, lw=0.9, label=label)
        case marks.Labels(x, y, texts):
            for *place, text in zip(np.ravel(x), np.ravel(y), texts, strict=True):
                style = {"ha": "center", "va": "center_baseline", "size": font_points - 1.5}
                axes.annotate(text, (place[0], place[1]), color=colour, zorder=4, **style)
        case marks.Arrows(starts, ends):
            arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 7, "shrinkB": 7, "lw": 0.9}
            arrow["connectionstyle"] = "arc3,rad=0.18"
            for start, end in zip(np.asarray(starts), np.asarray(ends), strict=True):
                axes.annotate("", end, start, arrowprops=arrow, zorder=2)
        case _:
            mark(axes)


def _draw_panel(axes: Axes, panel: marks.Panel, font_points: float) -> None:
    for mark in panel.marks:
        _draw_mark(axes, mark, font_points)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    if panel.y_limits:
        axes.set_ylim(panel.y_limits)
    if panel.x_names:
        axes.set_xticks(range(len(panel.x_names)), panel.x_names)
    elif not axes.images and axes.get_xscale() == "linear" and np.ptp(axes.get_xlim()) > 2:
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    if not panel.frame:
        axes.set_axis_off()
        axes.margins(0 if axes.images else 0.1)
    if panel.legend == "inside" and axes.get_legend_handles_labels()[0]:
        axes.legend()


def _draw_legend(figure: Figure, entries: dict[str, Any], font_points: float) -> None:
    """Under the panels, in as many columns as fit."""
    columns = len(entries)
    while True:
        legend = figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width < 0.97 * figure.bbox.width:
            break
        legend.remove()
        columns -= 1
    # A marker is as large as its cell, which may be larger than a line of the legend.
    for handle in legend.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes([0.6 * font_points**2])


def for_one_column(composition: marks.FigureComposition) -> marks.FigureComposition:
    """The same panels for one journal column: small rasters in pairs, the rest one to a row."""
    rows: list[str] = []
    cells = "".join(composition.layout)
    for key, panel in composition.panels.items():
        plain = not any(isinstance(mark, marks.Labels) for mark in panel.marks)
        small = isinstance(panel.marks[0], marks.Image) and plain and cells.count(key) == 1
        if small and rows and rows[-1].endswith("."):
            rows[-1] = rows[-1][0] + key
        else:
            rows.append(key + ("." if small else key))
    rows = [row.replace(".", row[0]) for row in rows]
    heights = [0.6 if row[0] == row[1] else 0.4 for row in rows]
    return dataclasses.replace(
        composition, layout=rows, aspect=sum(heights) + 0.25, row_heights=heights
    )


def draw(composition: marks.FigureComposition, context: RenderContext) -> bytes:
    points = context.font_points
    if context.width_inches < NARROW_INCHES:
        composition = composition.narrow or for_one_column(composition)
    style: Any = {
        "font.size": points,
        "axes.titlesize": points,
        "legend.fontsize": points - 1,
        "xtick.labelsize": points - 1,
        "ytick.labelsize": points - 1,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=marks.PALETTE[:-1]),
        "axes.linewidth": 0.6,
        "lines.linewidth": 1.3,
        "legend.frameon": False,
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "svg.hashsalt": "ehp-sn",
    }
    with _LOCK, mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(style)
        width = context.width_inches
        figure = Figure((width, width * composition.aspect), layout="constrained")
        layout: Any = [list(row) for row in composition.layout]
        shared: dict[str, Any] = {}
        mosaic = figure.subplot_mosaic(layout, height_ratios=composition.row_heights)
        for key, axes in mosaic.items():
            panel = composition.panels[str(key)]
            _draw_panel(axes, panel, points)
            if panel.legend == "below":
                handles, labels = axes.get_legend_handles_labels()
                shared |= zip(labels, handles, strict=True)
        if shared:
            _draw_legend(figure, shared, points)
        buffer = io.BytesIO()
        metadata = _METADATA[context.format]
        figure.savefig(buffer, format=context.format, dpi=context.dpi, metadata=metadata)
    return buffer.getvalue()
