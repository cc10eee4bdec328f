"""Path integration and its gradient on a CPU. `TemT._step` states the same thing in PyTorch.

`matrices` is [actions + 1, width, width], `positions` [batch, steps, width] and `gains`, the
factors that normalised each position, [batch, steps].
"""

import numpy as np
from numba import njit

from ehp_sn.core.arrays import Array

EPSILON = np.finfo(np.float32).eps


@njit(cache=True, fastmath=True)
def integrate(
    origin: Array, matrices: Array, action: Array, rectify: bool, positions: Array, gains: Array
) -> None:
    """Fill `positions` and `gains`."""
    width = len(origin)
    for walk in range(len(action)):
        for step in range(action.shape[1]):
            before = positions[walk, step - 1] if step else origin
            matrix = matrices[action[walk, step]]
            after = positions[walk, step]
            for unit in range(width):
                after[unit] = 0
            for source in range(width):
                activity = before[source]
                if activity != 0:
                    for unit in range(width):
                        after[unit] += activity * matrix[source, unit]
            square = np.float32(0)
            for unit in range(width):
                if rectify:
                    after[unit] = max(after[unit], np.float32(0))
                square += after[unit] * after[unit]
            gain = np.float32(1 / np.sqrt(square / width + EPSILON))
            gains[walk, step] = gain
            for unit in range(width):
                after[unit] *= gain


@njit(cache=True, fastmath=True)
def differentiate(
    origin: Array,
    matrices: Array,
    action: Array,
    rectify: bool,
    positions: Array,
    gains: Array,
    gradient: Array,
    to_origin: Array,
    to_matrices: Array,
) -> None:
    """Add to `to_origin` and `to_matrices`, overwriting the positions' `gradient`."""
    width = len(origin)
    for walk in range(len(action)):
        for step in range(action.shape[1] - 1, -1, -1):
            after = positions[walk, step]
            to_after = gradient[walk, step]
            along = np.float32(0)
            for unit in range(width):
                along += to_after[unit] * after[unit]
            along /= np.float32(width)
            gain = gains[walk, step]
            for unit in range(width):
                to_after[unit] = gain * (to_after[unit] - along * after[unit])
                if rectify and after[unit] <= 0:
                    to_after[unit] = 0
            before = positions[walk, step - 1] if step else origin
            to_before = gradient[walk, step - 1] if step else to_origin
            matrix = matrices[action[walk, step]]
            to_matrix = to_matrices[action[walk, step]]
            for source in range(width):
                activity = before[source]
                # A rectified unit that was silent passes no gradient on.
                if activity != 0 or not (rectify and step):
                    total = np.float32(0)
                    for unit in range(width):
                        total += matrix[source, unit] * to_after[unit]
                        to_matrix[source, unit] += activity * to_after[unit]
                    to_before[source] += total
