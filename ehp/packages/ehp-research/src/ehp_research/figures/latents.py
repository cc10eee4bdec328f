"""HRM's states over deliberation steps."""

import numpy as np

from ehp_sn.figures import (
    FigureComposition,
    FigureData,
    Line,
    Panel,
    Rule,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import BLUE, GREEN, GREY, ORANGE

_SERIES = ("z_h_norm", "z_l_norm", "z_h_change", "z_l_change", "change_ratio")


def _compose(data: FigureData) -> FigureComposition:
    steps = np.arange(1, len(data["change_ratio"]) + 1)

    def pair(title: str, y_label: str, series: str) -> Panel:
        high = data[f"z_h_{series}"]
        low = data[f"z_l_{series}"]
        lines = [
            Line(steps, high, "slow state, z_H", BLUE, "-", "o"),
            Line(steps, low, "fast state, z_L", ORANGE, "--", "s"),
        ]
        limits = (0, 1.1 * max(high.max(), low.max()))
        return Panel(title, "Deliberation step", y_label, lines, limits, legend="below")

    ratio = [Line(steps, data["change_ratio"], colour=GREEN, marker="o"), Rule(1, colour=GREY)]
    panels = {
        "a": pair("Size", "Mean norm", "norm"),
        "b": pair("Change from the step before", "Mean distance", "change"),
        "c": Panel("Ratio of changes", "Deliberation step", "Slow / fast", ratio),
    }
    caption = (
        f"HRM's states, averaged over slots and {data['summary']['cases']} cases. RMS "
        "normalisation fixes both norms at the square root of the width."
    )
    return FigureComposition(["abc"], panels, caption, 0.33)


HRM_LATENT_DYNAMICS = array_figure(
    "figure:hrm-latent-dynamics/v1",
    "Size and change of the slow and fast states",
    SourceRole("analysis", "analysis:latent-dynamics/v1", tuple(f"derived/{n}" for n in _SERIES)),
    _compose,
)
