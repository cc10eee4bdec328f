"""Path integration, the loss of recall, and their gradients on a CPU. `TemT._step` and
`TemT.forward` state the same things in PyTorch.

`matrices` is [actions + 1, width, width], `positions` [batch, steps, width] and `gains`, the
factors that normalised each position, [batch, steps].
"""

import numpy as np
from numba import njit

from ehp_sn.core.arrays import Array

EPSILON = np.finfo(np.float32).eps
# A memory whose logit is this far below the best has a weight that float32 cannot add to 1.
NEGLIGIBLE = 18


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


@njit(cache=True, fastmath=True)
def recall(
    keys: Array,
    sharpness: Array,
    observation: Array,
    counted: Array,
    floor: float,
    losses: Array,
    to_keys: Array,
    to_sharpness: Array,
) -> None:
    """Add -log(attention to the right symbol + floor) at each counted step to its walk's loss,
    and add that loss's gradients to `to_keys` and `to_sharpness` [batch, steps]."""
    steps, width = keys.shape[1:]
    similarity = np.empty(steps, np.float32)
    weights = np.empty(steps, np.float32)
    for walk in range(len(keys)):
        own = keys[walk]
        to_own = to_keys[walk]
        seen = observation[walk]
        for now in range(steps):
            if not counted[walk, now]:
                continue
            best = np.float32(-1e30)
            for then in range(now):
                product = np.float32(0)
                for unit in range(width):
                    product += own[now, unit] * own[then, unit]
                similarity[then] = product
                best = max(best, product)
            total = right = np.float32(0)
            for then in range(now):
                logit = sharpness[now] * (similarity[then] - best)
                weights[then] = np.exp(logit) if logit > -NEGLIGIBLE else 0
                total += weights[then]
                right += weights[then] * np.float32(seen[then] == seen[now])
            right /= max(total, np.float32(1))
            losses[walk] -= np.log(right + floor)
            scale = np.float32(1 / (max(total, 1) * (right + floor)))
            for then in range(now):
                if weights[then] > 0:
                    to_logit = scale * weights[then] * (right - np.float32(seen[then] == seen[now]))
                    to_sharpness[walk, now] += to_logit * (similarity[then] - best)
                    to_product = to_logit * sharpness[now]
                    # Two loops, so that the compiler can vectorise each.
                    for unit in range(width):
                        to_own[now, unit] += to_product * own[then, unit]
                    for unit in range(width):
                        to_own[then, unit] += to_product * own[now, unit]
