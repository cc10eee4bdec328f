"""The reasoning-cycle figure."""

import numpy as np

from ehp_research.figures.marks import grid_panel, maze_marks
from ehp_sn.figures import (
    FigureComposition,
    FigureData,
    FigureSelection,
    Line,
    Panel,
    Rule,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import GREY

ARRAYS = (
    "cases/optimal_cost",
    "cases/maze",
    "traces/solution",
    "traces/halt_probability",
    "cases/solution",
)


def compose(data: FigureData) -> FigureComposition:
    case = data["ids"][0]
    maze = data["maze"][case]
    answers = data["traces/solution"][case]
    steps = sorted({*range(min(3, len(answers))), len(answers) - 1})
    grids = {f"Step {step + 1}": answers[step] for step in steps}
    grids["Target"] = data["cases/solution"][case]
    panels = {
        key: grid_panel(title, maze_marks(maze, labels, 70), "Row" if key == "a" else "")
        for key, (title, labels) in zip("abcde", grids.items(), strict=False)
    }
    layout = ["".join(panels), "z" * len(panels)]
    halting = [
        Line(np.arange(1, len(answers) + 1), data["halt_probability"][case], marker="o"),
        Rule(0.5, "would halt above this", GREY),
    ]
    panels["z"] = Panel(
        "", "Deliberation step", "Halt probability", halting, (-0.05, 1.05), legend="below"
    )
    caption = (
        f"The route that HRM marks after each deliberation step on case {case}, and its belief "
        "that the answer is right. By default this is the traced maze with the longest route."
    )
    return FigureComposition(layout, panels, caption, 0.53, (1.3, 1))


FIGURES = [
    array_figure(
        "figure:mazehard-hrm-reasoning-cycle/v1",
        "The predicted route and halt probability at each step",
        SourceRole("evaluation", "experiment:mazehard-hrm/v1", ARRAYS),
        compose,
        FigureSelection(order="highest"),
    )
]
