"""Counter-based generators and hashes, over whole arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import MASK32, Unsigned


def philox(counter: Sequence[Unsigned], key_low: Unsigned, key_high: int) -> list[Unsigned]:
    """Philox4x32-10 (Salmon et al., 2011). Each 32-bit word is held in 64 bits."""
    a, b, c, d = counter
    for _ in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b = (second >> 32) ^ b ^ key_low, second & MASK32
        c, d = (first >> 32) ^ d ^ key_high, first & MASK32
        key_low, key_high = (key_low + 0x9E3779B9) & MASK32, (key_high + 0xBB67AE85) & MASK32
    return [a, b, c, d]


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
