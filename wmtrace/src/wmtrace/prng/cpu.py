"""torch's CPU generator without torch."""

import threading
from functools import lru_cache

import numpy as np

from wmtrace.core.arrays import MASK32, Bools, Ints, Unsigned
from wmtrace.prng import mt19937

CACHE_BYTES = 128 * 2**20
_CACHE_SLOTS = 2**17

_step_divisors = lru_cache(maxsize=16)(mt19937.step_divisors)


class CpuDevice:
    seed_mask = MASK32

    def permutation(self, seed: int, size: int, count: int) -> Ints:
        entries = np.empty(count, dtype=np.uint32)
        mt19937.draw_partners(np.uint64(seed & MASK32), _step_divisors(size, count), entries)
        mt19937.exchange(entries, np.zeros(size, dtype=np.uint32))
        return entries.astype(np.int64)

    first_entries = permutation

    def coin_flips(self, seed: int, count: int) -> Bools:
        return mt19937.draw_coins(np.uint64(seed & MASK32), count)

    def green(self, seeds: Unsigned, tokens: Ints, size: int, count: int) -> Bools:
        return green_lists(size, count).contain(seeds & np.uint64(MASK32), tokens)


class GreenLists:
    """All green lists of one shape. A seed alone fixes a list, so keys can share the cache."""

    def __init__(self, size: int, count: int, cache_bytes: int = CACHE_BYTES) -> None:
        row_bytes = (size + 7) // 8
        rows = max(1, min(cache_bytes // row_bytes, _CACHE_SLOTS))
        self._steps = _step_divisors(size, count)
        self._lock = threading.Lock()
        self._cache = mt19937.ListCache(
            slots=np.zeros((_CACHE_SLOTS, 3), dtype=np.uint32),
            row_owners=np.zeros(rows, dtype=np.uint64),
            bitmaps=np.zeros((rows, row_bytes), dtype=np.uint8),
            lately_read=np.zeros(rows, dtype=np.bool_),
            turns_taken=np.zeros(1, dtype=np.int64),
        )

    def contain(self, seeds: Unsigned, tokens: Ints) -> Bools:
        with self._lock:
            return mt19937.find_green(seeds, np.array(tokens), self._steps, self._cache)


@lru_cache(maxsize=4)
def green_lists(size: int, count: int) -> GreenLists:
    return GreenLists(size, count)
