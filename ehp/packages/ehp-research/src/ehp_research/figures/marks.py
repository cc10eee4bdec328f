"""Ways of drawing mazes, symbol maps and graphs that several figures share."""

from collections.abc import Sequence

import numpy as np

from ehp_research.tasks.mazehard import GOAL, PATH, START, WALL
from ehp_sn.core.arrays import Array
from ehp_sn.figures import Arrows, Image, Labels, Mark, Panel, Points
from ehp_sn.figures.composition import BLUE, GREEN, ORANGE, RED, WHITE


def grid_panel(title: str, marks: Sequence[Mark], y_label: str = "Row") -> Panel:
    return Panel(title, "Column", y_label, marks, legend="below")


def cells(mask: Array, label: str, colour: int, marker: str, size: float) -> Points:
    rows, columns = np.nonzero(mask)
    return Points(columns, rows, label, colour, marker, size)


def maze_marks(maze: Array, labels: Array, panel_points: float) -> list[Mark]:
    """`panel_points` is about how wide the panel will be, so that markers fit their cells."""
    area = (panel_points / max(maze.shape)) ** 2
    return [
        Image(maze == WALL, scale="mask"),
        cells(labels == PATH, "route", ORANGE, "s", 0.45 * area),
        cells(maze == START, "start", BLUE, "o", 0.8 * area),
        cells(maze == GOAL, "goal", RED, "*", 1.6 * area),
    ]


def symbol_marks(passable: Array, symbols: Array) -> list[Mark]:
    rows, columns = np.nonzero(passable)
    return [
        Image(~passable, scale="mask"),
        Labels(columns, rows, list(map(str, symbols[passable]))),
    ]


def graph_places(adjacency: Array) -> Array:
    """[nodes, 2] as x and y. Layers count the longest path to the terminal."""
    nodes = len(adjacency)
    depth = np.zeros(nodes, int)
    for _ in range(nodes):
        depth = (adjacency * (depth + 1)).max(1)
    rank = np.array([(depth[:node] == depth[node]).sum() for node in range(nodes)])
    # Alternate layers are offset, so that an edge that skips one does not cross its nodes.
    return np.stack([-depth, rank - (np.bincount(depth)[depth] - 1) / 2 + 0.3 * (depth % 2)], 1)


def graph_marks(
    adjacency: Array, highlighted: Sequence[int], label: str, joined: bool
) -> list[Mark]:
    """`joined` also marks the edges from each highlighted node to the next."""
    place = graph_places(adjacency)
    starts, ends = np.nonzero(adjacency)
    chosen = place[list(highlighted)]
    return [
        Arrows(place[starts], place[ends]),
        *([Arrows(chosen[:-1], chosen[1:], GREEN)] if joined else []),
        Points(place[:, 0], place[:, 1], colour=WHITE, size=130),
        Points(chosen[:, 0], chosen[:, 1], label, ORANGE, size=130),
        Labels(place[:, 0], place[:, 1], list(map(str, range(len(place))))),
    ]
