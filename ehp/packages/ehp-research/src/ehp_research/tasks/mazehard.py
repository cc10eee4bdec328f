"""MazeHard: given a maze with a start and a goal, mark a shortest route."""

from collections.abc import Mapping

import numpy as np
from pydantic import PositiveInt

from ehp_research.sampling import ALL, pick, uniforms
from ehp_research.tasks.environments import CaseSettings, Environments, ratio
from ehp_research.tasks.posed_mazes import own_splits
from ehp_sn.contracts import RasterTopology
from ehp_sn.core.arrays import Array, Arrays, take
from ehp_sn.core.progress import console
from ehp_sn.core.settings import Tree
from ehp_sn.definitions import Build, Metrics, Task
from ehp_sn.errors import EhpError
from ehp_sn.store.records import Chunk, Records, chunked

PAD, WALL, FREE, START, GOAL, PATH = range(6)


class MazeHardSettings(CaseSettings):
    # In moves. Imported mazes that keep their own starts and goals are not held to it.
    min_path_length: PositiveInt = 14


def _cases(world: Arrays, starts: Array, goals: Array, distance: Array, on_route: Array) -> Arrays:
    """From flat positions, and from distances and routes [cases, cells]."""
    shape = world["passable"].shape
    flat = world["passable"].reshape(len(starts), -1)
    rows = np.arange(len(starts))
    limits = world["extent"][:, :, None, None]
    mask = (np.arange(shape[1])[:, None] < limits[:, 0]) & (np.arange(shape[2]) < limits[:, 1])
    maze = mask.reshape(flat.shape).astype(np.uint8) + flat
    maze[rows, starts] = START
    maze[rows, goals] = GOAL
    solution = np.where(on_route & (maze == FREE), np.uint8(PATH), maze)
    grids = {"maze": maze, "solution": solution, "distance": distance, "mask": mask}
    cases = {name: grid.reshape(shape) for name, grid in grids.items()}
    return cases | {"optimal_cost": distance[rows, starts]}


def _posed_cases(mazes: Records, indices: Array) -> Arrays:
    """Imported cases as they are. One with no route of its own gets the task's."""
    from ehp_research.kernels.mazes import descend, distances

    def require_of(index: int, holds: object, fault: str) -> None:
        if not holds:
            row = mazes.artifact.read_json("lineage.json")["rows"][indices[index]]
            where = f"Line {row['line']} of the imported {row['split']} mazes"
            raise EhpError("incompatible_input", f"{where} {fault}. Correct or remove it.")

    world = take(mazes.load(ALL), indices)
    count, height, width = world["passable"].shape
    starts, goals = (world[name].reshape(count, -1).argmax(1) for name in ("start", "goal"))
    distance = np.stack(list(map(distances, world["passable"], goals)))
    on_route = world["route"].reshape(count, -1).copy()
    for index, start in enumerate(starts):
        require_of(index, distance[index, start] > 0, "has no way from its start to its goal")
        if not on_route[index].any():
            on_route[index, descend(distance[index], start, height, width)] = True
    cases = _cases(world, starts, goals, distance, on_route)
    marked = cases["solution"] == PATH
    for index, valid in enumerate(map(is_shortest_route, cases["maze"], cases["distance"], marked)):
        require_of(index, valid, "has a solution that is not one shortest route")
    return cases


def _build_posed(settings: MazeHardSettings, mazes: Records, environments: Environments) -> Build:
    splits = own_splits(mazes, environments, settings.counts)
    if splits.dropped:
        console.print(f"Left out {splits.dropped} mazes whose layout a held-out split also has.")
    chunks = (
        Chunk(split, _posed_cases(mazes, records[piece]), {"topology": records[piece]})
        for split, records in splits.records.items()
        for piece in chunked(len(records))
    )
    attributes = environments.attributes | {"dropped_for_shared_layout": splits.dropped}
    return Build(attributes, chunks, sum(map(len, splits.records.values())))


def build(settings: MazeHardSettings, parents: Mapping[str, Records]) -> Build:
    from ehp_research.kernels.mazes import pose

    environments = Environments(parents)
    if parents["topology"].attributes.get("posed"):
        return _build_posed(settings, parents["topology"], environments)
    if "shared_across_source_splits" in parents["topology"].attributes:
        # Imported mazes may be few, and cases that share one are not independent.
        pools = environments.pools
        held_out = {
            s: min(settings.counts[s], max(len(pools[s]), 1)) for s in ("validation", "test")
        }
        settings = settings.model_copy(update=held_out)

    def propose(world: Arrays, seeds: Array) -> tuple[Arrays, Array]:
        passable = world["passable"]
        draws = uniforms(seeds, 2)
        goals = pick(passable.reshape(len(seeds), -1), draws[:, 0])
        starts, distance, on_route = pose(
            passable, goals, draws[:, 1].copy(), settings.min_path_length
        )
        return _cases(world, starts, goals, distance, on_route), starts >= 0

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
