"""Scoring a token sequence under one key, each distinct (seed, token) pair once."""

from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import Bools, Floats, Ints
from wmtrace.core.progress import batches
from wmtrace.core.repeats import extend_fingerprints, find_repeats
from wmtrace.dialects.base import Key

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
    windows = key.windows(tokens)
    if not len(windows):
        return Scored(np.empty(0), np.empty(0, dtype=np.int64), np.empty(0, dtype=np.bool_))
    seeds = np.empty(len(windows), dtype=np.uint64)
    for batch in batches(len(windows), _BATCH, "Seeding"):
        seeds[batch] = key.seeds(windows[batch])
    counted_by_engine = key.counted_by_engine(tokens, windows, seeds)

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
