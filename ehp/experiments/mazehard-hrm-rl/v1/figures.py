"""The deliberation-value figure."""

import numpy as np

from ehp_sn.figures import (
    FigureComposition,
    FigureData,
    FigureSelection,
    Line,
    Panel,
    Points,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import BLUE, GREEN, ORANGE, RED, SKY

ARRAYS = (
    "cases/optimal_cost",
    "statistics/halt_step",
    "traces/q_halt",
    "traces/q_continue",
    "traces/value",
)


def compose(data: FigureData) -> FigureComposition:
    case = data["ids"][0]
    halt = data["halt_step"][case]
    q_halt = data["q_halt"][case]
    steps = np.arange(1, len(q_halt) + 1)
    values = [
        Line(steps, q_halt, "Q(halt)", BLUE, "-", "o"),
        Line(steps, data["q_continue"][case], "Q(continue)", ORANGE, "--", "s"),
        Line(steps, data["value"][case], "state value", GREEN, ":", "^"),
        Points([halt], [q_halt[halt - 1]], "halts here", RED, "*", 90),
    ]
    pairs, counts = np.unique([data["optimal_cost"], data["halt_step"]], axis=1, return_counts=True)
    halts = Points(pairs[0], pairs[1], colour=SKY, size=120 * counts / counts.max())
    panels = {
        "a": Panel(
            f"Case {case}",
            "Deliberation step",
            "Expected reward",
            values,
            (-1.1, 1.1),
            legend="below",
        ),
        "b": Panel(
            f"All {counts.sum()} cases",
            "Shortest path (moves)",
            "Halt step",
            [halts],
            (0, len(steps) + 1),
        ),
    }
    caption = (
        "Learned values on one maze (by default the traced one with the longest route), and when "
        f"the model halts. A disc's area is its number of mazes; the largest is {counts.max()}."
    )
    return FigureComposition(["ab"], panels, caption)


FIGURES = [
    array_figure(
        "figure:mazehard-hrm-rl-deliberation-value/v1",
        "Halting values at each step, and halt step against path length",
        SourceRole("evaluation", "experiment:mazehard-hrm-rl/v1", ARRAYS),
        compose,
        FigureSelection(order="highest"),
    )
]
