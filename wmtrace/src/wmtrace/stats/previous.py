"""`find_repeats(values).previous()` by a hash table: five times as fast, but it needs Numba."""

import secrets

import numpy as np
from numba import njit

from wmtrace.core.arrays import Ints, Unsigned

# It changes no result. Nobody can write a text whose values crowd into a few slots.
_MULTIPLIER = np.uint64(secrets.randbits(64) | 1)


def previous_equal(values: Unsigned) -> Ints:
    """For each position, the nearest earlier one with the same value, or -1."""
    return _previous_equal(values, _MULTIPLIER, (2 * len(values) + 1).bit_length())


@njit(cache=True, nogil=True)
def _previous_equal(values: Unsigned, multiplier: np.uint64, bits: int) -> Ints:
    latest = np.full(1 << bits, -1, np.int32)
    previous = np.empty(len(values), np.int64)
    for place, value in enumerate(values):
        # Folded first, as a bare product maps evenly spaced values to long runs of slots.
        mixed = value * multiplier
        slot = np.int64((mixed ^ mixed >> np.uint64(32)) * multiplier >> np.uint64(64 - bits))
        while latest[slot] >= 0 and values[latest[slot]] != value:
            slot = (slot + 1) & (len(latest) - 1)
        previous[place] = latest[slot]
        latest[slot] = place
    return previous
