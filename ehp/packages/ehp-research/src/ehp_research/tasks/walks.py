"""Random walks, for all environments of a chunk at once."""

import numpy as np

from ehp_research.sampling import pick, uniforms
from ehp_sn.contracts import MOVES
from ehp_sn.core.arrays import Array

NO_ACTION = len(MOVES)


def random_walks(
    passable: Array, seeds: Array, steps: int, straight_bias: float
) -> tuple[Array, Array, Array]:
    """Positions, the actions that arrived there, and whether each walk could move at all.

    The start is uniform. Legal moves weigh 1, and repeating the last one 1 + `straight_bias`.
    """
    count, height, width = passable.shape
    padded = np.pad(passable, ((0, 0), (1, 1), (1, 1)))
    beside = [padded[:, 1 + r : 1 + r + height, 1 + c : 1 + c + width] for r, c in MOVES]
    legal = np.stack(beside, 3).reshape(count, -1, len(MOVES))
    offsets = np.array([r * width + c for r, c in MOVES])
    weights = 1 + straight_bias * np.eye(NO_ACTION + 1, NO_ACTION)
    draws = uniforms(seeds, steps)
    walks = np.arange(count)
    position = np.empty((count, steps), np.int16)
    action = np.full((count, steps), NO_ACTION, np.uint8)
    position[:, 0] = pick(passable.reshape(count, -1), draws[:, 0])
    mobile = np.asarray(legal[walks, position[:, 0]].any(1))
    for t in range(1, steps):
        options = legal[walks, position[:, t - 1]] * weights[action[:, t - 1]]
        action[:, t] = pick(options, draws[:, t])
        position[:, t] = position[:, t - 1] + offsets[action[:, t]] * mobile
    return position, action, mobile


def seen_before(keys: Array) -> Array:
    """Whether each entry of [walks, steps] already occurred in its row."""
    order = keys.argsort(1, kind="stable")
    ordered = np.take_along_axis(keys, order, 1)
    seen = np.zeros(keys.shape, bool)
    np.put_along_axis(seen, order[:, 1:], ordered[:, 1:] == ordered[:, :-1], 1)
    return seen


def read_cells(grids: Array, positions: Array) -> Array:
    return np.take_along_axis(grids.reshape(len(grids), -1), positions, 1)
