"""The memory-pathway figure."""

import numpy as np

from ehp_sn.figures import (
    Bars,
    FigureComposition,
    FigureData,
    Line,
    Mark,
    Panel,
    Rule,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import BLACK, BLUE, GREEN, GREY, ORANGE

PATHWAYS = {
    "path_integrated": ("path-integrated (blind)", BLUE, "o"),
    "corrected": ("corrected by the symbol", ORANGE, "s"),
    "posterior": ("posterior", GREEN, "^"),
}
KINDS = {
    "first_visit": "First visit",
    "revisit": "Revisit",
    "zero_shot": "Zero-shot",
    "novel_edge": "Novel edge",
}
CURVES = tuple(f"derived/over_time/{name}" for name in (*PATHWAYS, "node_agent", "edge_agent"))


def compose(data: FigureData) -> FigureComposition:
    chance = Rule(data["summary"]["chance"], "chance", BLACK, ":")
    bars: list[Mark] = [chance]
    lines: list[Mark] = [chance]
    for index, (name, (label, colour, marker)) in enumerate(PATHWAYS.items()):
        heights = np.array([data["summary"]["accuracy"][name].get(kind) for kind in KINDS], float)
        bars.append(Bars(np.arange(len(KINDS)) + 0.27 * (index - 1), heights, 0.25, colour=colour))
        # Inserted in reverse, so that the blind pathway is drawn over any that equals it.
        lines.insert(1, Line(data["time"], data[name], label, colour, marker=marker))
    lines.append(Line(data["time"], data["node_agent"], "node agent", BLACK, "--"))
    lines.append(Line(data["time"], data["edge_agent"], "edge agent", GREY, "-."))
    panels = {
        "a": Panel(
            "By kind of step",
            "Kind of step",
            "Accuracy",
            bars,
            (0, 1.03),
            [*KINDS.values()],
            "below",
        ),
        "b": Panel("Along the walk", "Step", "Accuracy", lines, (0, 1.03), legend="below"),
    }
    caption = (
        "Accuracy of TEM's three pathways. Only the path-integrated one has not seen the symbol "
        "that it names, so only it is a prediction; on first visits it must be at chance."
    )
    return FigureComposition(["ab"], panels, caption, 0.42)


FIGURES = [
    array_figure(
        "figure:arena-tem-memory-pathways/v1",
        "Each pathway's accuracy against the baselines",
        SourceRole("analysis", "analysis:memory-diagnostics/v1", ("derived/time", *CURVES)),
        compose,
    )
]
