"""MazeHard: given a maze with a start and a goal, mark a shortest route."""

from collections.abc import Mapping

import numpy as np
from pydantic import PositiveInt

from ehp_research.sampling import pick, uniforms
from ehp_research.tasks.environments import CaseSettings, Environments, ratio
from ehp_sn.contracts import RasterTopology
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.settings import Tree
from ehp_sn.definitions import Build, Metrics, Task
from ehp_sn.store.records import Records

PAD, WALL, FREE, START, GOAL, PATH = range(6)


class MazeHardSettings(CaseSettings):
    # In moves.
    min_path_length: PositiveInt = 14


def build(settings: MazeHardSettings, parents: Mapping[str, Records]) -> Build:
    from ehp_research.kernels.mazes import pose

    environments = Environments(parents)

    def propose(world: Arrays, seeds: Array) -> tuple[Arrays, Array]:
        passable = world["passable"]
        draws = uniforms(seeds, 2)
        rows = np.arange(len(seeds))
        shape = passable.shape
        flat = passable.reshape(len(seeds), -1)
        goals = pick(flat, draws[:, 0])
        starts, distance, on_route = pose(
            passable, goals, draws[:, 1].copy(), settings.min_path_length
        )
        limits = world["extent"][:, :, None, None]
        mask = (np.arange(shape[1])[:, None] < limits[:, 0]) & (np.arange(shape[2]) < limits[:, 1])
        maze = mask.reshape(flat.shape).astype(np.uint8) + flat
        maze[rows, starts] = START
        maze[rows, goals] = GOAL
        solution = np.where(on_route & (maze == FREE), np.uint8(PATH), maze)
        grids = {"maze": maze, "solution": solution, "distance": distance, "mask": mask}
        cases = {name: grid.reshape(shape) for name, grid in grids.items()}
        return cases | {"optimal_cost": distance[rows, starts]}, starts >= 0

    chunks = environments.cases(settings, "mazehard/v1", propose, "Lower min_path_length")
    return Build(environments.attributes, chunks, sum(settings.counts.values()))


def is_shortest_route(maze: Array, distance: Array, marked: Array) -> bool:
    """Whether the marked cells, with the start and the goal, are exactly one shortest route."""
    ends = (maze == START) | (maze == GOAL)
    cells = np.argwhere(marked | ends)
    levels = distance[tuple(cells.T)]
    order = levels.argsort()
    one_each = np.array_equal(levels[order], np.arange(distance[maze == START][0] + 1))
    joined = (np.abs(np.diff(cells[order], axis=0)).sum(1) == 1).all()
    return bool(one_each and joined and not (marked & ends).any())


def score(cases: Arrays, answer: Arrays, attributes: Tree) -> Metrics:
    mask = cases["mask"]
    labels = answer["solution"]
    right = labels == cases["solution"]
    valid = map(is_shortest_route, cases["maze"], cases["distance"], (labels == PATH) & mask)
    return {
        "any_valid_optimal_path_rate": ratio(sum(valid), len(labels)),
        "exact_accuracy": ratio((right | ~mask).all((1, 2)).sum(), len(labels)),
        "token_accuracy": ratio(right[mask].sum(), mask.sum()),
    }


MAZEHARD = Task(
    "task:mazehard/v1",
    "Mark a shortest route through a visible maze",
    MazeHardSettings,
    {"topology": RasterTopology.contract},
    {
        "maze": "input",
        "mask": "mask",
        "solution": "target",
        "distance": "privileged",
        "optimal_cost": "privileged",
    },
    build,
    score,
    lambda cases, attributes: {"copy_input": score(cases, {"solution": cases["maze"]}, attributes)},
)
