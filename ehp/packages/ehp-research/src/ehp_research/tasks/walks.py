"""Random walks, for all environments of a chunk at once."""

import numpy as np

from ehp_research.sampling import pick, uniforms
from ehp_sn.contracts import MOVES
from ehp_sn.core.arrays import Array

NO_ACTION = len(MOVES)


def walk_graphs(
    next_state: Array, starts: Array, draws: Array, straight_bias: float
) -> tuple[Array, Array]:
    """Positions and the actions that arrived there, both [walks, steps] as `draws` is.

    `next_state` is [walks, nodes, actions]. Possible actions weigh 1, and repeating the last one
    1 + `straight_bias`. The first action is one past the last real one.
    """
    actions = next_state.shape[2]
    weights = 1 + straight_bias * np.eye(actions + 1, actions)
    walks = np.arange(len(starts))
    position = np.empty(draws.shape, np.int16)
    action = np.full(draws.shape, actions, np.uint8)
    position[:, 0] = starts
    for t in range(1, draws.shape[1]):
        options = next_state[walks, position[:, t - 1]]
        action[:, t] = pick((options >= 0) * weights[action[:, t - 1]], draws[:, t])
        arrival = options[walks, action[:, t]]
        position[:, t] = np.where(arrival >= 0, arrival, position[:, t - 1])
    return position, action


def middle_nodes(present: Array, coordinates: Array) -> Array:
    """For each row of `present` [walks, nodes], the node nearest to the mean of those present."""
    middle = present @ coordinates / present.sum(1, keepdims=True)
    distance = np.square(coordinates - middle[:, None]).sum(2)
    return np.where(present, distance, np.inf).argmin(1)


def random_walks(
    passable: Array, seeds: Array, steps: int, straight_bias: float, from_middle: bool = False
) -> tuple[Array, Array, Array]:
    """`walk_graphs` on rasters, from a uniform start; and whether each walk could move at all."""
    count, height, width = passable.shape
    cells = np.where(passable, np.arange(height * width, dtype=np.int16).reshape(height, width), -1)
    padded = np.pad(cells, ((0, 0), (1, 1), (1, 1)), constant_values=-1)
    beside = [padded[:, 1 + r : 1 + r + height, 1 + c : 1 + c + width] for r, c in MOVES]
    next_state = np.stack(beside, 3).reshape(count, -1, len(MOVES))
    draws = uniforms(seeds, steps)
    free = passable.reshape(count, -1)
    if from_middle:
        starts = middle_nodes(free, np.indices((height, width)).reshape(2, -1).T)
    else:
        starts = pick(free, draws[:, 0])
    mobile = np.asarray((next_state[np.arange(count), starts] >= 0).any(1))
    return *walk_graphs(next_state, starts, draws, straight_bias), mobile


def seen_before(keys: Array) -> Array:
    """Whether each entry of [walks, steps] already occurred in its row."""
    order = keys.argsort(1, kind="stable")
    ordered = np.take_along_axis(keys, order, 1)
    seen = np.zeros(keys.shape, bool)
    np.put_along_axis(seen, order[:, 1:], ordered[:, 1:] == ordered[:, :-1], 1)
    return seen


def read_cells(grids: Array, positions: Array) -> Array:
    return np.take_along_axis(grids.reshape(len(grids), -1), positions, 1)
