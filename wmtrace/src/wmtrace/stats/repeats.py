"""Finding the positions that repeat an earlier one."""

from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import MASK32, Bools, Ints, Unsigned

_BATCH = 2**16
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Repeats(NamedTuple):
    order: Ints
    """Positions, sorted by value and then by position."""
    opens_group: Bools
    """For each entry of `order`, whether it is the first with its value."""
    firsts: Ints
    """The first position of each distinct value, in order of value."""

    def previous(self) -> Ints:
        """For each position, the nearest earlier one with the same value, or -1."""
        previous = np.empty_like(self.order)
        previous[self.order[1:]] = self.order[:-1]
        previous[self.firsts] = -1
        return previous


def find_repeats(values: Unsigned) -> Repeats:
    order = values.argsort()
    opens_group = np.empty(len(values), dtype=np.bool_)
    opens_group[:1] = True
    for start in range(0, len(values), _BATCH):  # A whole sorted copy would be the peak of memory.
        ordered = values[order[start : start + _BATCH + 1]]
        np.not_equal(ordered[1:], ordered[:-1], out=opens_group[start + 1 : start + _BATCH + 1])
    # Equal values are put in order of position. Two vectorised sorts beat one stable sort.
    order |= opens_group.cumsum() << 32
    order.sort()
    order &= MASK32
    return Repeats(order, opens_group, order[opens_group])


def extend_fingerprints(fingerprints: Unsigned, tokens: Ints) -> Unsigned:
    """64 bits for each (fingerprint, token) pair. Pairs that share the first sort together."""
    extended = fingerprints * _ODD_MULTIPLIER
    extended += tokens.view(np.uint64)
    return extended


def fingerprint_rows(rows: Ints) -> Unsigned:
    fingerprints = np.zeros(len(rows), dtype=np.uint64)
    for column in rows.T:
        fingerprints = extend_fingerprints(fingerprints, column)
    return fingerprints
