"""The draws of torch's CUDA generator, and the part of `randperm` that a green list needs.

Each thread of a kernel has its own Philox stream. Element i goes to thread i mod `threads`,
as that thread's draw number i div `threads`. `randperm(n)` draws a sort key for each element
and orders the elements by it. tests/prng/test_cuda.py holds the plain twin of all this.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from wmtrace.core.arrays import MASK32, Bools, Ints, Unsigned
from wmtrace.prng.hashes import philox

_LOW = np.uint64(MASK32)
_HALF = np.uint64(32)
_ZERO = np.uint64(0)
_ONE = np.uint64(1)

_philox = njit(inline="always")(philox)

RED, GREEN, AT_CUT = range(3)


class Shuffle(NamedTuple):
    """One size of `randperm`, on one model of GPU."""

    size: int
    threads: int
    key_bits: int


class Band(NamedTuple):
    """The sort keys between which the cut after the first `count` entries all but surely lies."""

    count: int
    low: int
    high: int


@njit(inline="always")
def _block(seed: np.uint64, thread: int, number: int) -> tuple[np.uint64, ...]:
    # The masks tell LLVM that 32-bit multiplications will do, which it can vectorise.
    counter = np.uint64(number) & _LOW, _ZERO, np.uint64(thread) & _LOW, _ZERO
    return _philox(counter, seed & _LOW, seed >> _HALF)


@njit(cache=True, nogil=True)
def word(seed: np.uint64, thread: int, place: int) -> np.uint64:
    """One 32-bit word of a thread's stream."""
    return _block(seed, thread, place // 4)[place % 4]


@njit(cache=True, nogil=True)
def draw_coins(seed: np.uint64, count: int, threads: int) -> Bools:
    """The low bit of each element's 32-bit draw."""
    coins = np.empty(count, np.uint8)
    for turn in range(-(-count // threads)):
        row = coins[turn * threads : (turn + 1) * threads]
        for thread in range(len(row)):
            x, y, z, w = _block(seed, thread, turn // 4)
            low_bits = (x & _ONE) | (y & _ONE) << 1 | (z & _ONE) << 2 | (w & _ONE) << 3
            row[thread] = (low_bits >> (turn % 4)) & 1
    return coins.view(np.bool_)


@njit(inline="always")
def _sort_key(high: np.uint64, low: np.uint64, key_bits: int) -> np.uint64:
    """The low bits of a 64-bit draw. Keys of up to 32 bits first take it mod 2**32 - 1."""
    folded = high + low  # 2**32 leaves 1. A division would stop the loops from vectorising.
    folded -= _LOW if folded >= _LOW else _ZERO
    draw = folded if key_bits <= 32 else high << _HALF | low
    return draw & ((_ONE << np.uint64(key_bits)) - _ONE)


@njit(cache=True, nogil=True)
def draw_sort_keys(seed: np.uint64, shuffle: Shuffle, keys: Unsigned) -> None:
    threads = shuffle.threads
    for number in range(-(-shuffle.size // (2 * threads))):
        # A block holds two 64-bit draws: one for an element of each of these rows.
        first = keys[2 * number * threads : (2 * number + 1) * threads]
        second = keys[(2 * number + 1) * threads : (2 * number + 2) * threads]
        for thread in range(len(second)):
            x, y, z, w = _block(seed, thread, number)
            first[thread] = _sort_key(x, y, shuffle.key_bits)
            second[thread] = _sort_key(z, w, shuffle.key_bits)
        rest = first[len(second) :]
        for i in range(len(rest)):
            x, y, _, _ = _block(seed, len(second) + i, number)
            rest[i] = _sort_key(x, y, shuffle.key_bits)


@njit(cache=True, nogil=True)
def find_cut(keys: Unsigned, band: Band, nearby: Unsigned) -> np.uint64:
    """The sort key of the first entry after the green list. `nearby` is scratch space."""
    low = np.uint64(band.low)
    width = np.uint64(band.high - band.low)
    below = 0
    for i in range(len(keys)):
        below += keys[i] < low
    found = 0
    for i in range(len(keys)):
        nearby[found] = keys[i]
        found += keys[i] - low <= width  # Wraps to a huge number below the band.
    if below <= band.count < below + found:
        return np.partition(nearby[:found], band.count - below)[band.count - below]
    return np.partition(keys, band.count)[band.count]


@njit(cache=True, nogil=True)
def find_colours(
    seeds: Unsigned, tokens: Ints, shuffle: Shuffle, band: Band, cuts: Unsigned
) -> Ints:
    """RED, GREEN or AT_CUT for each token. One block settles a token outside the band.

    `cuts` remembers, in each row, a seed and its cut plus one, so that zero means unused.
    """
    colours = np.empty(len(seeds), np.int64)
    scratch = np.empty((2, 0), np.uint64)
    for i in range(len(seeds)):
        seed = seeds[i]
        turn, thread = divmod(tokens[i], shuffle.threads)
        words = _block(seed, thread, turn // 2)
        key = _sort_key(words[turn % 2 * 2], words[turn % 2 * 2 + 1], shuffle.key_bits)
        cut = np.uint64(band.low)
        if band.low <= np.int64(key) <= band.high:
            known = cuts[np.int64(seed * np.uint64(0x9E3779B97F4A7C15) >> 40) % len(cuts)]
            if known[0] != seed or not known[1]:
                if not scratch.size:
                    scratch = np.empty((2, shuffle.size), np.uint64)
                draw_sort_keys(seed, shuffle, scratch[0])
                known[0] = seed
                known[1] = find_cut(scratch[0], band, scratch[1]) + _ONE
            cut = known[1] - _ONE
        colours[i] = AT_CUT if key == cut else GREEN if key < cut else RED
    return colours
