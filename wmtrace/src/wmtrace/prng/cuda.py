"""torch's CUDA generator without torch or a GPU, as of torch 2.7 to 2.13.

Sources: ATen/native/cuda/DistributionTemplates.h, Randperm.cu and Randperm.cuh.
"""

import math
import threading
from functools import lru_cache

import numpy as np

from wmtrace.core.arrays import MASK64, Bools, Ints, Unsigned
from wmtrace.prng import cuda_draws
from wmtrace.prng.cuda_draws import Band, Shuffle
from wmtrace.prng.gpus import launched_threads

_CUT_SLOTS = 2**17
# The cut leaves its band on each side with a chance below exp(-27.7), or 1e-12.
_BAND_LOG_ODDS = 27.7


class CudaDevice:
    """A GPU that runs at most `capacity` threads at once.

    If `approximate`, `green` takes the cut to lie where it is expected. That spares it every
    pass over the vocabulary, and is wrong for about 1 token in 500.
    """

    seed_mask = MASK64

    def __init__(self, capacity: int, *, approximate: bool = False) -> None:
        self._capacity = capacity
        self._approximate = approximate

    def permutation(self, seed: int, size: int, count: int) -> Ints:
        return _permutation(seed, self._shuffle(size), count)

    def first_entries(self, seed: int, size: int, count: int) -> Ints:
        keys = _sort_keys(seed, self._shuffle(size))
        cut = cuda_draws.find_cut(keys, _band(self._shuffle(size), count), np.empty_like(keys))
        entries = (keys < cut).nonzero()[0]
        # They fall short when a tie straddles the cut, for about one seed in a million.
        return entries if len(entries) == count else self.permutation(seed, size, count)

    def coin_flips(self, seed: int, count: int) -> Bools:
        threads = launched_threads(self._capacity, count)
        return cuda_draws.draw_coins(np.uint64(seed & MASK64), count, threads)

    def green(self, seeds: Unsigned, tokens: Ints, size: int, count: int) -> Bools:
        return green_lists(self._shuffle(size), count).contain(seeds, tokens, self._approximate)

    def _shuffle(self, size: int) -> Shuffle:
        return Shuffle(size, launched_threads(self._capacity, size), key_bits(size))


@lru_cache(maxsize=64)
def key_bits(size: int) -> int:
    """As many as keep the chance of any tie under 10%."""
    return math.ceil(math.log2(size - (6 * size**2 + 1) / (12 * math.log(0.9))))


class _GreenLists:
    """All green lists of one shape. A seed alone fixes a list, so keys can share the cuts."""

    def __init__(self, shuffle: Shuffle, count: int) -> None:
        self._shuffle = shuffle
        self._band = _band(shuffle, count)
        expected_cut = (count << shuffle.key_bits) // shuffle.size
        self._empty_band = Band(count, expected_cut, expected_cut - 1)
        self._lock = threading.Lock()
        self._cuts = np.zeros((_CUT_SLOTS, 2), dtype=np.uint64)

    def contain(self, seeds: Unsigned, tokens: Ints, approximate: bool) -> Bools:
        band = self._empty_band if approximate else self._band
        with self._lock:
            colours = cuda_draws.find_colours(
                np.array(seeds), np.array(tokens), self._shuffle, band, self._cuts
            )
        green = colours == cuda_draws.GREEN
        for i in (colours == cuda_draws.AT_CUT).nonzero()[0]:
            green[i] = tokens[i] in _permutation(int(seeds[i]), self._shuffle, self._band.count)
        return green


green_lists = lru_cache(maxsize=32)(_GreenLists)


def _band(shuffle: Shuffle, count: int) -> Band:
    """By Bernstein's inequality. It holds 3% of GPT-2's tokens, and 1% of 262,144."""
    share = count / shuffle.size
    rate = _BAND_LOG_ODDS / shuffle.size
    # The variance is the one at the band's edge, which is what the further 2 * rate covers.
    reach = math.sqrt(2 * rate * share * (1 - share)) + 3 * rate
    scale = 2**shuffle.key_bits
    return Band(count, int(max(0, share - reach) * scale), int(min(1, share + reach) * scale))


def _sort_keys(seed: int, shuffle: Shuffle) -> Unsigned:
    keys = np.empty(shuffle.size, dtype=np.uint64)
    cuda_draws.draw_sort_keys(np.uint64(seed & MASK64), shuffle, keys)
    return keys


def _permutation(seed: int, shuffle: Shuffle, count: int) -> Ints:
    keys = _sort_keys(seed, shuffle)
    entries = (keys <= np.partition(keys, count - 1)[count - 1]).nonzero()[0]
    entries = entries[keys[entries].argsort()]
    ordered = keys[entries]
    for tied_key in np.unique(ordered[1:][ordered[1:] == ordered[:-1]]):
        start, stop = ordered.searchsorted(np.array([tied_key, tied_key + 1])).tolist()
        _shuffle_tie(seed, shuffle, start, entries[start:stop])
    return entries[:count]


def _shuffle_tie(seed: int, shuffle: Shuffle, thread: int, tie: Ints) -> None:
    """Fisher-Yates, on the words of `thread` that follow those which the sort keys took."""
    tie.sort()  # torch's sort is stable. NumPy's stable one is five times as slow.
    taken = 4 * math.ceil(shuffle.size / (2 * shuffle.threads))
    for place, last in enumerate(range(len(tie) - 1, 0, -1), taken):
        other = int(cuda_draws.word(np.uint64(seed & MASK64), thread, place)) % (last + 1)
        tie[last], tie[other] = tie[other], tie[last]
