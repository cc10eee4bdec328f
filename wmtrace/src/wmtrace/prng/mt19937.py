"""torch's CPU generator, MT19937, and the part of `randperm` that a green list needs.

`randperm(n)` starts from the identity and, at step i, exchanges entries i and
i + (word_i mod (n - i)), which we call step i's partner. Entry i never moves again, so the
first k entries need only the first k steps. Loops are shaped so that LLVM vectorises them.
tests/prng/test_generators.py holds the plain twin of each function.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wmtrace.core.arrays import MASK32, Bools, Ints, Unsigned

Words = NDArray[np.uint32]
BLOCK = 624
_LAG = 397

# Building and keeping a whole green list costs about five one-off lookups of its seed, and
# a further token under that seed costs an eighth of one. Build once demand has paid for it.
_DEMAND_PER_LOOKUP = 8
_DEMAND_TO_BUILD = 40
_SEED, _DEMAND, _ROW = range(3)
_WAYS = 4


@njit(cache=True, nogil=True)
def _seed(state: Words, seed: np.uint64) -> None:
    word = np.uint32(seed)
    for i in range(BLOCK):
        state[i] = word
        word = np.uint32(1812433253 * (word ^ (word >> 30)) + i + 1)


@njit(inline="always")
def _twisted(high: np.uint32, low: np.uint32, lagged: np.uint32) -> np.uint32:
    joined = np.uint32((high & 0x80000000) | (low & 0x7FFFFFFF))
    odd = np.uint32(-np.int32(low & 1))
    return np.uint32(lagged ^ (joined >> 1) ^ (odd & 0x9908B0DF))


@njit(cache=True, nogil=True)
def _advance(state: Words) -> None:
    for i in range(BLOCK - _LAG):
        state[i] = _twisted(state[i], state[i + 1], state[i + _LAG])
    for i in range(BLOCK - _LAG, BLOCK - 1):
        state[i] = _twisted(state[i], state[i + 1], state[i + _LAG - BLOCK])
    state[BLOCK - 1] = _twisted(state[BLOCK - 1], state[0], state[_LAG - 1])


@njit(inline="always")
def _tempered(word: np.uint32) -> np.uint32:
    word = np.uint32(word ^ (word >> 11))
    word = np.uint32(word ^ ((word << 7) & 0x9D2C5680))
    word = np.uint32(word ^ ((word << 15) & 0xEFC60000))
    return np.uint32(word ^ (word >> 18))


@njit(cache=True, nogil=True)
def draw_words(seed: np.uint64, words: Words | NDArray[np.uint8]) -> None:
    """Fill `words` with the first words of the seed's stream, or with their low bytes."""
    state = np.empty(BLOCK, np.uint32)
    _seed(state, seed)
    for start in range(0, len(words), BLOCK):
        _advance(state)
        block = words[start : start + BLOCK]
        for i in range(len(block)):
            block[i] = _tempered(state[i])


@njit(cache=True, nogil=True)
def draw_coins(seed: np.uint64, count: int) -> Bools:
    """The low bit of each of the stream's first words."""
    coins = np.empty(count, np.uint8)
    draw_words(seed, coins)
    for i in range(count):
        coins[i] &= 1
    return coins.view(np.bool_)


@njit(cache=True, nogil=True)
def words_at(seeds: Unsigned, indices: Ints) -> Words:
    """Word `indices[i]` of the stream of `seeds[i]`. Fastest with pairs in ascending order."""
    words = np.empty(len(seeds), np.uint32)
    state = np.empty(BLOCK, np.uint32)
    blocks_drawn = 0
    for i in range(len(seeds)):
        if i == 0 or seeds[i] != seeds[i - 1] or indices[i] < indices[i - 1]:
            _seed(state, seeds[i])
            blocks_drawn = 0
        while blocks_drawn * BLOCK <= indices[i]:
            _advance(state)
            blocks_drawn += 1
        words[i] = _tempered(state[indices[i] % BLOCK])
    return words


def step_divisors(size: int, count: int) -> Words:
    """For the first `count` steps of `randperm(size)`: each n - i, and 2**32 / (n - i)."""
    divisors = np.arange(size, size - count, -1, dtype=np.uint32)
    return np.array([divisors, (2.0**32 - 1) / divisors], dtype=np.uint32)


@njit(cache=True, nogil=True)
def draw_partners(seed: np.uint64, steps: Words, partners: Words) -> None:
    """The partner of each step. `steps` comes from `step_divisors`.

    The remainder is Barrett's: the quotient from a reciprocal is right or one too small.
    This measured three times as fast as float64 reciprocals.
    """
    draw_words(seed, partners)
    divisors, reciprocals = steps[0], steps[1]
    size = divisors[0]
    for i in range(len(partners)):
        quotient = np.uint32((np.uint64(partners[i]) * np.uint64(reciprocals[i])) >> np.uint64(32))
        remainder = np.uint32(partners[i] - quotient * divisors[i])
        remainder = min(remainder, np.uint32(remainder - divisors[i]))
        partners[i] = np.uint32(remainder + size - divisors[i])


@njit(cache=True, nogil=True)
def exchange(partners: Words, displacements: Words) -> None:
    """Apply the steps to an identity, leaving the permutation's first entries in `partners`.

    `displacements` must be zero. It holds each entry XOR its index, so that a large identity
    costs nothing to set up.
    """
    for i in range(len(partners)):
        partner = partners[i]
        displaced = displacements[i] ^ i
        partners[i] = displacements[partner] ^ partner
        displacements[partner] = displaced ^ partner


@njit(cache=True, nogil=True)
def _ends_up_first(partners: Words, token: int) -> bool:
    """Follow one entry through the steps, without moving any other."""
    start, place = 0, token
    while True:
        chosen = False
        steps = partners[start : place + 1]
        for i in range(len(steps)):
            chosen |= steps[i] == np.uint32(place)
        if chosen or place >= len(partners):
            return chosen
        start, place = place + 1, np.int64(partners[place])


class ListCache(NamedTuple):
    """Green lists as bitmaps. Seeds hash to slots. Rows are reused in turn, unless lately read."""

    slots: Words
    """For each slot: its seed, that seed's demand, and its row."""
    row_owners: Unsigned
    """The seed of each row plus one, so that zero means unused."""
    bitmaps: NDArray[np.uint8]
    lately_read: Bools
    """Whether each row was read since its last turn."""
    turns_taken: Ints


@njit(inline="always")
def _find_slot(seed: np.uint64, slots: Words) -> int:
    """The seed's slot, or else the last of the `_WAYS` in which it may be."""
    hashed = np.int64(seed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40))
    index = int(hashed % (len(slots) // _WAYS)) * _WAYS
    last = index + _WAYS - 1
    while index < last and slots[index, _SEED] != seed:
        index += 1
    return index


@njit(cache=True, nogil=True)
def _claim_slot(seed: np.uint64, cache: ListCache) -> Words:
    """A new seed displaces the least wanted. With one way, common seeds displace each other."""
    index = _find_slot(seed, cache.slots)
    if cache.slots[index, _SEED] == seed:
        return cache.slots[index]
    ways = cache.slots[index + 1 - _WAYS : index + 1]
    chosen, least = 0, 2**32
    for way, slot in enumerate(ways):
        has_list = cache.row_owners[slot[_ROW]] == slot[_SEED] + np.uint64(1)
        demand = _DEMAND_TO_BUILD if has_list else int(slot[_DEMAND])
        if demand < least:
            chosen, least = way, demand
    ways[chosen, _SEED], ways[chosen, _DEMAND] = seed, 0
    return ways[chosen]


@njit(inline="always")
def _is_set(bitmaps: NDArray[np.uint8], row: int, token: int) -> bool:
    return (bitmaps[row, token >> 3] >> (token & 7)) & 1 == 1


@njit(cache=True, nogil=True)
def find_green(seeds: Unsigned, tokens: Ints, steps: Words, cache: ListCache) -> Bools:
    """Whether each token is among the entries that `steps` settles under its 32-bit seed."""
    green = np.empty(len(seeds), np.bool_)
    rows = np.empty(len(seeds), np.int64)
    missed = np.empty(len(seeds), np.uint64)  # Each seed above its place, to sort by seed.
    misses = 0
    slots, row_owners, bitmaps, lately_read, _ = cache
    for i, seed in enumerate(seeds):
        rows[i] = slots[_find_slot(seed, slots), _ROW]
        if row_owners[rows[i]] == seed + np.uint64(1):
            lately_read[rows[i]] = True
        else:
            missed[misses] = seed << np.uint64(32) | np.uint64(i)
            misses += 1
    # In a loop of their own, these reads of main memory overlap.
    for i in range(len(seeds)):
        green[i] = _is_set(bitmaps, rows[i], tokens[i])
    places = (np.sort(missed[:misses]) & np.uint64(MASK32)).astype(np.int64)
    green[places] = _draw_green(seeds[places], tokens[places], steps, cache)
    return green


@njit(cache=True, nogil=True)
def _draw_green(seeds: Unsigned, tokens: Ints, steps: Words, cache: ListCache) -> Bools:
    """`find_green` for sorted seeds whose lists are not kept."""
    green = np.empty(len(seeds), np.bool_)
    partners = np.empty(steps.shape[1], np.uint32)
    start = 0
    while start < len(seeds):
        seed, end = seeds[start], start + 1
        while end < len(seeds) and seeds[end] == seed:
            end += 1
        slot = _claim_slot(seed, cache)
        draw_partners(seed, steps, partners)
        slot[_DEMAND] += _DEMAND_PER_LOOKUP + end - start
        if slot[_DEMAND] >= _DEMAND_TO_BUILD:
            row = _spare_row(cache)
            slot[_ROW], slot[_DEMAND], cache.row_owners[row] = row, 0, seed + np.uint64(1)
            _build_bitmap(partners, steps[0, 0], cache.bitmaps[row])
            for i in range(start, end):
                green[i] = _is_set(cache.bitmaps, row, tokens[i])
        else:
            for i in range(start, end):
                green[i] = _ends_up_first(partners, tokens[i])
        start = end
    return green


@njit(cache=True, nogil=True)
def _spare_row(cache: ListCache) -> int:
    while True:
        row = cache.turns_taken[0] % len(cache.row_owners)
        cache.turns_taken[0] += 1
        if not cache.lately_read[row]:
            return row
        cache.lately_read[row] = False


@njit(cache=True, nogil=True)
def _build_bitmap(partners: Words, size: int, bitmap: NDArray[np.uint8]) -> None:
    exchange(partners, np.zeros(size, np.uint32))
    bitmap[:] = 0
    for token in partners:
        bitmap[token >> 3] |= 1 << (token & 7)
