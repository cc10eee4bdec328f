"""The seed of the original green list: the key times the previous token."""

import numpy as np

from wmtrace.core.arrays import MASK32, MASK64, Ints, Unsigned


def lefthash_seeds(key: int, tokens: Ints) -> Unsigned:
    """key * token mod 2**64 - 1, where a carry out of bit 63 re-enters at bit 0."""
    key %= MASK64
    low = tokens.view(np.uint64) * (key & MASK32)
    high = tokens.view(np.uint64) * (key >> 32)
    total = low + ((high << 32) | (high >> 32))
    total += total < low
    return total + (total == MASK64)
