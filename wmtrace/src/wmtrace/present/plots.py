"""Plots of the studies, as PNG, SVG or PDF."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from wmtrace.core.files import write_atomically
from wmtrace.inputs.overwriting import OutputKind
from wmtrace.studies.calibration import Calibration, RatesAtLength
from wmtrace.studies.robustness import Robustness
from wmtrace.studies.stealing import Stealing

if TYPE_CHECKING:
    from wmtrace.detectors.token_scores import GrowthPoint


# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#666666", "#000000")
_STYLES = [
    {"color": colour, "marker": marker} for colour, marker in zip(_COLOURS, "os^Dv<>*", strict=True)
]


_CREATOR = "WMTrace plot"
_LARGEST_PLOT_BYTES = 16 * 2**20


def _is_plot(path: Path) -> bool:
    return path.stat().st_size < _LARGEST_PLOT_BYTES and _CREATOR.encode() in path.read_bytes()


PLOT = OutputKind("plot", _is_plot)


def save(figure: Figure, path: Path) -> None:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix[1:].lower(), dpi=130, metadata={"Creator": _CREATOR})
    write_atomically(path, buffer.getvalue(), mode=0o644)


def robustness_plot(study: Robustness) -> Figure:
    title = f"{study['scheme']} under attack: {study['docs']} texts of {study['length']} tokens"
    figure, (evidence, detected) = _panels(title, 2)
    for (attack, curve), style in zip(study["curves"].items(), cycle(_STYLES)):
        changed = [point["changed"] for point in curve]
        evidence.plot(changed, [point["z"] for point in curve], label=attack, **style)
        detected.plot(changed, [point["detection_rate"] for point in curve], **style, alpha=0.8)
    evidence.axhline(study["control"]["z"], color="grey", linestyle=":", label="unmarked text")
    evidence.set_ylabel("Evidence (mean z)")
    _as_shares(detected, f"Detected at alpha {study['alpha']:g}")
    for axes in (evidence, detected):
        axes.set_xlabel("Share of words changed")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right center", frameon=False)
    return figure


def stealing_plot(study: Stealing) -> Figure:
    figure, (axes,) = _panels(f"Stealing the green list of {study['scheme']}", 1)
    points = [point for point in study["curve"] if point["guesses"]]
    seen = [point["docs"] for point in points]
    axes.plot(seen, [point["precision"] or 0.0 for point in points], label="attacker", **_STYLES[0])
    axes.axhline(study["chance"], color="grey", linestyle=":", label="chance")
    _as_shares(axes, "Guesses that are green")
    axes.set(xlabel=f"Marked texts seen, of {study['length']} tokens", xticks=seen)
    axes.legend(frameon=False)
    return figure


def calibration_plot(study: Calibration) -> Figure:
    titles: dict[Literal["false_positives", "detection"], str] = {
        "false_positives": "Unmarked windows flagged",
        "detection": "Marked texts found",
    }
    sections = [name for name in titles if any(key[name] for key in study["keys"])]
    figure, panels = _panels("Calibration, with 95% intervals", max(1, len(sections)))
    for section, axes in zip(sections, panels, strict=False):
        lengths: set[int] = set()
        for key, style in zip(study["keys"], cycle(_STYLES)):
            name = key["key_id"].replace("$", r"\$")
            _rates(axes, key[section], "wmtrace", f"WMTrace: {name}", style)
            _rates(
                axes,
                key[section],
                "engine",
                f"Engine: {name}",
                {**style, "ls": "--", "mfc": "white"},
            )
            lengths |= {row["length"] for row in key[section]}
        axes.set(xscale="log", xlabel="Tokens", ylabel=titles[section])
        axes.set_xticks(sorted(lengths), [f"{length:,}" for length in sorted(lengths)])
        axes.xaxis.set_minor_locator(NullLocator())
        if section == "detection":
            _as_shares(axes, titles[section])
        else:
            axes.axhline(study["alpha"], color="grey", linestyle=":", label="alpha")
            axes.set_yscale("symlog", linthresh=study["alpha"], linscale=0.5)
            axes.set_ylim(-study["alpha"] / 5, 1)
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def growth_plot(points: Sequence["GrowthPoint"]) -> Figure:
    figure, (axes,) = _panels("Evidence in the generated text", 1)
    evidence_so_far = [-point["log10_p_value"] for point in points]
    axes.plot([point["tokens"] for point in points], evidence_so_far, **_STYLES[0])
    axes.set(xlabel="Tokens read", ylabel="Evidence (-log10 p)", xlim=(0, None), ylim=(0, None))
    return figure


def _rates(
    axes: Axes,
    rows: Sequence[RatesAtLength],
    whose: Literal["wmtrace", "engine"],
    label: str,
    style: Mapping[str, Any],
) -> None:
    rates = [rate for row in rows if (rate := row[whose])]
    if rates:
        below = [max(0, rate["rate"] - rate["low"]) for rate in rates]
        above = [max(0, rate["high"] - rate["rate"]) for rate in rates]
        shift = 1.03 if whose == "engine" else 0.97  # So that the two intervals do not overlap.
        lengths = [row["length"] * shift for row in rows]
        axes.errorbar(
            lengths,
            [rate["rate"] for rate in rates],
            [below, above],
            label=label,
            elinewidth=0.8,
            capsize=2,
            **style,
        )


def _panels(title: str, count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(2.5 + 4 * count, 4), layout="constrained")
    figure.suptitle(title)
    panels = [figure.add_subplot(1, count, index + 1) for index in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, panels


def _as_shares(axes: Axes, label: str) -> None:
    axes.set(ylabel=label, ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
