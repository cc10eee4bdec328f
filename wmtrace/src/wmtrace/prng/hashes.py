"""Counter-based generators and hashes, over whole arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import MASK32, Unsigned

# As NumPy integers, so that Numba can compile `philox` too without changing its types.
_MULTIPLIERS = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
_KEY_STEPS = np.uint64(0x9E3779B9), np.uint64(0xBB67AE85)
_LOW = np.uint64(MASK32)
_HALF = np.uint64(32)

Word = Any
"""32 bits held in 64: one unsigned integer, or an array of them."""


def philox(counter: Sequence[Word], key_low: Word, key_high: Word) -> tuple[Word, ...]:
    """One block of Philox4x32-10 (Salmon et al., 2011)."""
    a, b, c, d = counter
    for _ in range(10):
        first = a * _MULTIPLIERS[0]
        second = c * _MULTIPLIERS[1]
        a, b = (second >> _HALF) ^ b ^ key_low, second & _LOW
        c, d = (first >> _HALF) ^ d ^ key_high, first & _LOW
        key_low = (key_low + _KEY_STEPS[0]) & _LOW
        key_high = (key_high + _KEY_STEPS[1]) & _LOW
    return a, b, c, d


def murmur3(words: Sequence[NDArray[np.integer] | int]) -> NDArray[np.integer]:
    """32-bit MurmurHash3 with seed 0, over little-endian words."""
    state = np.zeros(1, dtype=np.uint32)
    for word in words:
        mixed = _rotate(np.atleast_1d(word).astype(np.uint32) * 0xCC9E2D51, 15) * 0x1B873593
        state = _rotate(state ^ mixed, 13) * 5 + 0xE6546B64
    state ^= 4 * len(words)
    state = (state ^ (state >> 16)) * 0x85EBCA6B
    state = (state ^ (state >> 13)) * 0xC2B2AE35
    return state ^ (state >> 16)


def splitmix(values: Unsigned) -> Unsigned:
    """SplitMix64's finaliser: a bijection in which every input bit affects every output bit."""
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)


def _rotate(words: NDArray[np.integer], bits: int) -> NDArray[np.integer]:
    return (words << bits) | (words >> (32 - bits))
