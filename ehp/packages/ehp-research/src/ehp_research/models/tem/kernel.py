"""TEM's recall and its gradient on a CPU. `memory` states the same thing in PyTorch.

One environment runs all its iterations before the next begins, so that its memory is read from
cache. `bounds` are the modules' first units, then the total; a module hears itself and later ones.
"""

import numpy as np
from numba import njit

from ehp_sn.core.arrays import Array

SELF_EXCITATION = np.float32(0.8)
LEAK = np.float32(0.01)


@njit(cache=True, fastmath=True)
def _dot(left: Array, right: Array) -> np.float32:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@njit(cache=True, fastmath=True)
def _add(into: Array, scale: np.float32, values: Array) -> None:
    for index in range(len(into)):
        into[index] += scale * values[index]


@njit(cache=True, fastmath=True)
def _add_rows(into: Array, scale: np.float32, weights: Array, rows: Array) -> None:
    """into += scale * weights @ rows[:, :len(into)]. Four rows a pass keep `into` in registers."""
    whole = len(rows) - len(rows) % 4
    for row in range(0, whole, 4):
        a = rows[row]
        b = rows[row + 1]
        c = rows[row + 2]
        d = rows[row + 3]
        p = scale * weights[row]
        q = scale * weights[row + 1]
        r = scale * weights[row + 2]
        s = scale * weights[row + 3]
        for index in range(len(into)):
            into[index] += p * a[index] + q * b[index] + r * c[index] + s * d[index]
    for row in range(whole, len(rows)):
        _add(into, scale * weights[row], rows[row])


@njit(cache=True, fastmath=True)
def _add_dots(into: Array, scale: np.float32, rows: Array, values: Array) -> None:
    """into += scale * rows[:, :len(values)] @ values, likewise."""
    whole = len(rows) - len(rows) % 4
    for row in range(0, whole, 4):
        a = rows[row]
        b = rows[row + 1]
        c = rows[row + 2]
        d = rows[row + 3]
        p = q = r = s = np.float32(0)
        for index in range(len(values)):
            value = values[index]
            p = p + value * a[index]
            q = q + value * b[index]
            r = r + value * c[index]
            s = s + value * d[index]
        for offset, total in enumerate((p, q, r, s)):
            into[row + offset] += scale * total
    for row in range(whole, len(rows)):
        into[row] += scale * _dot(values, rows[row])


@njit(cache=True, fastmath=True)
def _squash(drive: Array, activity: Array, slope: Array) -> None:
    for unit in range(len(drive)):
        gain = np.float32(1) if drive[unit] > 0 else LEAK
        activity[unit] = gain * min(max(drive[unit], np.float32(-1)), np.float32(1))
        slope[unit] = gain if abs(drive[unit]) < 1 else np.float32(0)


@njit(cache=True, fastmath=True)
def settle(
    query: Array,
    sums: Array,
    differences: Array,
    weights: Array,
    start: Array,
    decay: np.float32,
    bounds: Array,
    activity: Array,
    slope: Array,
) -> None:
    """Fill `activity` and `slope` [batch, iterations + 1, units]. `start` may be empty."""
    modules = len(bounds) - 1
    iterations = activity.shape[1] - 1
    for env in range(len(query)):
        _squash(query[env], activity[env, 0], slope[env, 0])
        for step in range(iterations):
            end = bounds[min(modules, iterations - step)]
            h = activity[env, step]
            drive = SELF_EXCITATION * h[:end]
            for module in range(modules if len(start) else 0):
                low = bounds[module]
                high = bounds[module + 1]
                _add_rows(drive[:high], decay, h[low:high], start[env, low:high])
            for write in range(len(weights)):
                heard = np.float32(0)
                for module in range(modules - 1, -1, -1):
                    low = bounds[module]
                    high = bounds[module + 1]
                    heard += weights[write] * _dot(h[low:high], sums[env, write, low:high])
                    _add(drive[low:high], heard, differences[env, write, low:high])
            for unit in range(end, len(h)):
                activity[env, step + 1, unit] = h[unit]
            _squash(drive, activity[env, step + 1], slope[env, step + 1])


@njit(cache=True, fastmath=True)
def unsettle(
    gradient: Array,
    sums: Array,
    differences: Array,
    weights: Array,
    start: Array,
    decay: np.float32,
    bounds: Array,
    activity: Array,
    slope: Array,
    to_sums: Array,
    to_differences: Array,
) -> None:
    """Turn `gradient` of the result into that of the query, and add to those of the writes."""
    modules = len(bounds) - 1
    iterations = activity.shape[1] - 1
    for env in range(len(gradient)):
        to_h = gradient[env]
        for step in range(iterations - 1, -1, -1):
            end = bounds[min(modules, iterations - step)]
            h = activity[env, step]
            to_drive = np.empty(end, np.float32)
            for unit in range(end):
                to_drive[unit] = to_h[unit] * slope[env, step + 1, unit]
                to_h[unit] = SELF_EXCITATION * to_drive[unit]
            for module in range(modules if len(start) else 0):
                low = bounds[module]
                high = bounds[module + 1]
                _add_dots(to_h[low:high], decay, start[env, low:high], to_drive[:high])
            for write in range(len(weights)):
                a = sums[env, write]
                b = differences[env, write]
                heard = to_heard = np.float32(0)
                for module in range(modules - 1, -1, -1):
                    low = bounds[module]
                    high = bounds[module + 1]
                    heard += weights[write] * _dot(h[low:high], a[low:high])
                    _add(
                        to_differences[env, write, low : min(high, end)], heard, to_drive[low:high]
                    )
                for module in range(modules):
                    low = bounds[module]
                    high = bounds[module + 1]
                    to_heard += weights[write] * _dot(to_drive[low:high], b[low:high])
                    _add(to_h[low:high], to_heard, a[low:high])
                    _add(to_sums[env, write, low:high], to_heard, h[low:high])
        for unit in range(len(to_h)):
            to_h[unit] *= slope[env, 0, unit]
