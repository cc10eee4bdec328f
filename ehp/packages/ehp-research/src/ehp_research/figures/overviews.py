"""One record of a substrate or corpus."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ehp_research.figures.marks import graph_marks, grid_panel, maze_marks, symbol_marks
from ehp_sn.core.arrays import Array
from ehp_sn.errors import require
from ehp_sn.figures import (
    Arrows,
    FigureComposition,
    FigureData,
    FigureInputContract,
    FigureSpec,
    Image,
    Labels,
    Line,
    Mark,
    Panel,
    Points,
    SourceRole,
    Sources,
)
from ehp_sn.figures.composition import BLUE, GREEN, GREY, ORANGE, RED, SKY, WHITE

# Beyond these, the marks would overlap.
MAX_LABELLED_NODES = 40
MAX_LABELLED_SIDE = 12
MAX_ARROWS = 150


def record_figure(
    name: str,
    about: str,
    kind: str,
    definition: str,
    compose: Callable[[FigureData], FigureComposition],
) -> FigureSpec:
    """Of one record. The `split` parameter defaults to the first split."""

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
        return record | {"id": f"{split}/{ids[0]}", "split": split, "attributes": data.attributes}

    contract = FigureInputContract({"data": SourceRole(kind, definition)})
    ref = f"figure:{name}/v1"
    return FigureSpec(ref, about, contract, prepare, compose, candidates, parameters={"split": ""})


def _places(coordinates: Any, nodes: int) -> Array:
    """[nodes, 2] as x and y: the world's own positions, or else a circle."""
    if coordinates is None or not np.isfinite(coordinates).all():
        angle = np.linspace(0, 2 * np.pi, nodes, endpoint=False)
        return np.stack([np.sin(angle), np.cos(angle)], 1)
    return np.asarray(coordinates)[:, ::-1] * (1, -1)


def _node_marks(places: Array, texts: Array) -> list[Mark]:
    x, y = places.T
    if len(places) > MAX_LABELLED_NODES:
        return [Points(x, y, colour=GREY, size=4)]
    return [Points(x, y, colour=WHITE, size=130), Labels(x, y, list(map(str, texts)))]


def _walk_panels(data: FigureData) -> dict[str, Panel]:
    passable = data["passable"]
    position = data["position"]
    world = data["attributes"].get("worlds", {}).get(data["split"], {})
    goals = np.array(world.get("goals", ()), int)
    # A slow drift keeps repeated edges apart.
    drift = np.linspace(-0.2, 0.2, len(position))
    if world.get("is_raster", True):
        x, y = np.divmod(np.arange(passable.size), passable.shape[1])[::-1]
        ground: list[Mark] = [Image(~passable, scale="mask")]
        few = max(passable.shape) <= MAX_LABELLED_SIDE
        shown = np.where(passable, data["symbols"], np.nan)
        coloured = [Image(shown, limits=(0, data["symbols"].max()))]
        symbols = symbol_marks(passable, data["symbols"]) if few else coloured
    else:
        places = _places(world["coordinates"], int(passable.sum()))
        x, y = places.T
        ground = [Points(x, y, colour=GREY, size=4)]
        symbols = _node_marks(places, data["symbols"][passable])
    walk = [
        *ground,
        Line(x[position] + drift, y[position] + drift, colour=BLUE),
        Points(x[position[:1]] + drift[0], y[position[:1]] + drift[0], "start", RED, "D", 25),
        *([Points(x[goals], y[goals], "goal", GREEN, "*", 70)] if len(goals) else []),
    ]
    if world.get("is_raster", True):
        return {"a": grid_panel("Symbols and walls", symbols), "b": grid_panel("The walk", walk)}
    return {
        "a": Panel("Symbols", "", "", symbols, frame=False),
        "b": Panel("The walk", "", "", walk, legend="below", frame=False),
    }


def _world(data: FigureData) -> FigureComposition:
    nodes = int(data["node_count"])
    next_state = data["next_state"][:nodes]
    places = _places(data["coordinates"][:nodes], nodes)
    actions = data["attributes"]["action_names"]
    marks: list[Mark] = []
    if raster := data["attributes"]["raster"]:
        places = places * (1, -1)
        walls = np.ones(raster, bool)
        walls[tuple(places.astype(int).T[::-1])] = False
        marks.append(Image(walls, scale="mask"))
    else:
        sources, taken = np.nonzero(next_state >= 0)
        starts, ends = places[sources], places[next_state[sources, taken]]
        if len(starts) <= MAX_ARROWS:
            marks.append(Arrows(starts, ends))
        else:
            # NaN lifts the pen between edges.
            x, y = np.stack([starts, ends, starts * np.nan], 1).reshape(-1, 2).T
            marks.append(Line(x, y, colour=GREY))
        marks += _node_marks(places, data["name"][:nodes])
    is_start = np.arange(nodes) == data["start"]
    for own, name, colour in ((is_start, "start", SKY), (data["is_goal"][:nodes], "goal", ORANGE)):
        marks += [Points(places[own, 0], places[own, 1], name, colour, size=130)] * bool(own.any())
    title = f"{nodes} nodes, {(next_state >= 0).sum()} edges"
    panel = Panel(title, "", "", marks, legend="below", frame=False)
    named = "" if data["split"] == "all" else f" of the {data['split']} split"
    caption = f"The world{named}. Its actions: {', '.join(actions)}."
    return FigureComposition(["a"], {"a": panel}, caption)


def _arena(data: FigureData) -> FigureComposition:
    seen = data["observation"]
    revisit = data["is_revisit"]
    zero_shot = data["is_zero_shot"]
    time = np.arange(len(seen))
    kinds = (
        (~revisit, "first visit", GREY, "o"),
        (revisit & ~zero_shot, "revisit, known edge", BLUE, "s"),
        (zero_shot, "revisit, new edge (zero-shot)", ORANGE, "^"),
    )
    timeline = [
        Points(time[own], seen[own], name, colour, mark) for own, name, colour, mark in kinds
    ]
    panels = _walk_panels(data)
    panels["c"] = Panel("What the model sees", "Step", "Symbol", timeline, legend="below")
    caption = f"Arena case {data['id']}. The model gets only the symbols and moves, never the map."
    if actions := data["attributes"].get("action_names"):
        caption += f" The moves are: {', '.join(actions)}."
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


ARENA_OVERVIEW = record_figure(
    "arena-overview", "A walk and its arena", "corpus", "task:arena", _arena
)
MAZEHARD_OVERVIEW = record_figure(
    "mazehard-overview", "A maze and its route", "corpus", "task:mazehard", _mazehard
)
DAGFLOW_OVERVIEW = record_figure(
    "dagflow-overview", "A graph in layers", "substrate", "substrate:dagflow", _dagflow
)
WORLD_OVERVIEW = record_figure(
    "world-overview", "A world's graph", "substrate", "substrate:world", _world
)
