"""One record of a substrate or corpus."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ehp_research.figures.marks import graph_marks, grid_panel, maze_marks, symbol_marks
from ehp_sn.core.arrays import Array
from ehp_sn.errors import require
from ehp_sn.figures import (
    FigureComposition,
    FigureData,
    FigureInputContract,
    FigureSpec,
    Image,
    Line,
    Panel,
    Points,
    SourceRole,
    Sources,
)
from ehp_sn.figures.composition import BLUE, GREY, ORANGE, RED


def _overview(
    name: str, about: str, role: SourceRole, compose: Callable[[FigureData], FigureComposition]
) -> FigureSpec:
    """The `split` parameter defaults to the first split."""

    def candidates(sources: Sources) -> tuple[Array, Array]:
        count = max(sources["data"].attributes["splits"].values())
        return np.arange(count), np.zeros(count)

    def prepare(
        sources: Sources, ids: tuple[int, ...], parameters: Mapping[str, Any]
    ) -> FigureData:
        data = sources["data"]
        split = parameters["split"] or next(iter(data.attributes["splits"]))
        present = ids[0] < data.attributes["splits"].get(split, 0)
        require(present, f"There is no record {split}/{ids[0]}.", "invalid_value")
        prefix = f"records/{split}/"
        names = [name for name in data.array_names if name.startswith(prefix)]
        record = {name.removeprefix(prefix): data.array(name)[ids[0]] for name in names}
        return record | {"id": f"{split}/{ids[0]}"}

    contract = FigureInputContract({"data": role})
    ref = f"figure:{name}/v1"
    return FigureSpec(ref, about, contract, prepare, compose, candidates, parameters={"split": ""})


def _arena(data: FigureData) -> FigureComposition:
    passable = data["passable"]
    seen = data["observation"]
    revisit = data["is_revisit"]
    rows, columns = np.divmod(data["position"], passable.shape[1])
    time = np.arange(len(seen))
    zero_shot = data["is_zero_shot"]
    # A slow drift keeps repeated edges apart.
    drift = np.linspace(-0.2, 0.2, len(seen))
    walk = [
        Image(~passable, scale="mask"),
        Line(columns + drift, rows + drift, colour=BLUE),
        Points(columns[:1] + drift[0], rows[:1] + drift[0], "start", RED, "D", 25),
    ]
    kinds = (
        (~revisit, "first visit", GREY, "o"),
        (revisit & ~zero_shot, "revisit, known edge", BLUE, "s"),
        (zero_shot, "revisit, new edge (zero-shot)", ORANGE, "^"),
    )
    timeline = [
        Points(time[own], seen[own], name, colour, mark) for own, name, colour, mark in kinds
    ]
    panels = {
        "a": grid_panel("Symbols and walls", symbol_marks(passable, data["symbols"])),
        "b": grid_panel("The walk", walk),
        "c": Panel("What the model sees", "Step", "Symbol", timeline, legend="below"),
    }
    caption = f"Arena case {data['id']}. The model gets only the symbols and moves, never the map."
    return FigureComposition(["abc"], panels, caption, 0.38)


def _mazehard(data: FigureData) -> FigureComposition:
    maze = data["maze"]
    panels = {
        "a": grid_panel("Input", maze_marks(maze, maze, 150)),
        "b": grid_panel(
            f"Target: {data['optimal_cost']} moves", maze_marks(maze, data["solution"], 150)
        ),
    }
    caption = f"MazeHard case {data['id']} and the oracle's route. Dark cells are walls."
    return FigureComposition(["ab"], panels, caption, 0.45)


def _dagflow(data: FigureData) -> FigureComposition:
    nodes = int(data["node_count"])
    adjacency = data["adjacency"][:nodes, :nodes]
    marks = graph_marks(adjacency, np.flatnonzero(~adjacency.any(1)).tolist(), "terminal", False)
    panel = Panel(
        f"{nodes} nodes, {adjacency.sum()} edges", "", "", marks, legend="below", frame=False
    )
    caption = f"Dagflow graph {data['id']}, in layers by the longest path to its terminal."
    return FigureComposition(["a"], {"a": panel}, caption)


ARENA_OVERVIEW = _overview(
    "arena-overview", "A walk and its arena", SourceRole("corpus", "task:arena/v1"), _arena
)
MAZEHARD_OVERVIEW = _overview(
    "mazehard-overview", "A maze and its route", SourceRole("corpus", "task:mazehard/v1"), _mazehard
)
DAGFLOW_OVERVIEW = _overview(
    "dagflow-overview",
    "A graph in layers",
    SourceRole("substrate", "substrate:dagflow/v1"),
    _dagflow,
)
