"""Scoring a token sequence under one key, each distinct (seed, token) pair once."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import Bools, Floats, Ints, Unsigned
from wmtrace.core.progress import batches
from wmtrace.dialects.base import Key
from wmtrace.stats.repeats import extend_fingerprints, find_repeats

# Small enough that a batch's temporaries stay in the processor's cache.
_BATCH = 4096


class Scored(NamedTuple):
    """One entry for each window. The last belongs to the last token."""

    scores: Floats
    previous: Ints
    """The nearest earlier window with the same seed and token, or -1."""
    counted_by_engine: Bools

    def usable(self, start: int = 0, stop: int | None = None) -> Floats:
        """The scores of a stretch of windows, without the repeats inside that stretch."""
        return self.scores[start:stop][self.previous[start:stop] < start]

    def usable_sum(self, stop: int | None = None) -> tuple[float, int]:
        usable = self.usable(0, stop)
        return float(usable.sum()), len(usable)


def score_tokens(key: Key, tokens: Ints) -> Scored:
    return _score_windows(key, key.windows(tokens), partial(key.counted_by_engine, tokens))


def score_each(key: Key, sequences: Sequence[Ints]) -> list[Scored]:
    """`score_tokens` of each, in one pass. On short ones, calls cost more than the work."""
    own_windows = [key.windows(tokens) for tokens in sequences]
    places = [slice(*ends) for ends in pairwise([0, *accumulate(map(len, own_windows))])]

    def counted_in_each(windows: Ints, seeds: Unsigned) -> Bools:
        counted = np.empty(len(windows), dtype=np.bool_)
        for tokens, place in zip(sequences, places, strict=True):
            if place.stop > place.start:
                counted[place] = key.counted_by_engine(tokens, windows[place], seeds[place])
        return counted

    scores, previous, counted = _score_windows(key, np.concatenate(own_windows), counted_in_each)
    return [
        Scored(scores[place], np.maximum(previous[place] - place.start, -1), counted[place])
        for place in places
    ]


def _score_windows(key: Key, windows: Ints, counted: Callable[[Ints, Unsigned], Bools]) -> Scored:
    if not len(windows):
        return Scored(np.empty(0), np.empty(0, dtype=np.int64), np.empty(0, dtype=np.bool_))
    seeds = np.empty(len(windows), dtype=np.uint64)
    for batch in batches(len(windows), _BATCH, "Seeding"):
        seeds[batch] = key.seeds(windows[batch])
    counted_by_engine = counted(windows, seeds)

    repeats = find_repeats(extend_fingerprints(seeds, windows[:, -1]))
    scores = np.empty(len(windows))
    for batch in batches(len(repeats.firsts), _BATCH, "Scoring"):
        firsts = repeats.firsts[batch]
        scores[firsts] = key.scores(windows[firsts], seeds[firsts])
    del seeds, windows  # At ten million tokens, each is up to 80 MB of the peak.
    if len(repeats.firsts) < len(scores):
        groups = repeats.opens_group.cumsum(dtype=np.int32) - 1
        scores[repeats.order] = scores[repeats.firsts][groups]
    return Scored(scores, repeats.previous(), counted_by_engine)
