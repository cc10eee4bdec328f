"""Scoring a token sequence under one key, each distinct (seed, token) pair once."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wmtrace.choice.classes import Choices, Classes, Weights, judge_choices
from wmtrace.core.arrays import Bools, Floats, Ints, Unsigned
from wmtrace.core.progress import batches
from wmtrace.detectors.outcomes import point_rule
from wmtrace.dialects.base import EngineKey, Key
from wmtrace.stats.likelihoods import Outcomes
from wmtrace.stats.points import PointTable, WeightedPoints
from wmtrace.stats.repeats import extend_fingerprints, find_repeats

NEARBY = 512
"""A stretch up to this long drops only the repeats of this many earlier tokens, so that a passage
keeps its evidence when its word pairs also occur far earlier in the text."""

# Small enough that a batch's temporaries stay in the processor's cache.
_BATCH = 8192


class Sums(NamedTuple):
    """The usable tokens of one stretch, added up."""

    table: PointTable
    points: int
    counts: Floats
    """How many are in each choice class."""
    total: float
    """Their plain scores, without weights."""

    @property
    def vector(self) -> Floats:
        """The points, and then the counts."""
        return np.concatenate([[self.points], self.counts])

    def estimate(self) -> float:
        """Chernoff's estimate of -ln p, at a tenth of the cost of the exact test."""
        return float(self.table.log_likelihood_ratios(self.vector).max())


class Scored(NamedTuple):
    """One entry for each window. The last belongs to the last token."""

    scores: Floats
    previous: Ints
    """The nearest earlier window with the same seed and token, or -1."""
    counted_by_engine: Bools
    classes: Classes
    points: NDArray[np.uint8]
    table: PointTable
    weights: Weights
    new_anywhere: Bools
    """Whether no earlier window has its seed and token."""
    new_nearby: Bools
    """Whether none of the last `NEARBY` has."""

    def sums(self, start: int = 0, stop: int | None = None, usable: Bools | None = None) -> Sums:
        """Over the windows that `usable` marks: by default, those that are new in the text."""
        part = slice(start, stop)
        kept = (self.new_anywhere if usable is None else usable)[part].astype(np.float64)
        counts = np.bincount(self.classes[part], kept, len(self.table.points))
        points = int(kept.dot(self.points[part]))
        total = float(kept.dot(self.scores[part]))
        return Sums(self.table, points, counts.astype(np.float64, copy=False), total)


class Draws(NamedTuple):
    """What the key gives each window, before any weighting."""

    scores: Floats
    outcomes: Outcomes
    previous: Ints
    counted_by_engine: Bools

    def part(self, start: int, stop: int) -> "Draws":
        """As if the text held only these windows."""
        own = slice(start, stop)
        previous = np.maximum(self.previous[own] - start, -1)
        return Draws(self.scores[own], self.outcomes[own], previous, self.counted_by_engine[own])


def score_tokens(key: Key, tokens: Ints, prompt: str | None = None) -> Scored:
    return weigh(key, draw(key, tokens), choices_for(key, tokens, prompt))


def score_each(key: Key, sequences: Sequence[Ints]) -> list[Scored]:
    """`score_tokens` of each, in one pass. On short ones, calls cost more than the work."""
    own_windows = [key.windows(tokens) for tokens in sequences]
    places = list(pairwise([0, *accumulate(map(len, own_windows))]))

    def counted_in_each(windows: Ints, seeds: Unsigned) -> Bools:
        counted = np.empty(len(windows), dtype=np.bool_)
        for tokens, (start, stop) in zip(sequences, places, strict=True):
            if stop > start:
                own = slice(start, stop)
                counted[own] = key.counted_by_engine(tokens, windows[own], seeds[own])
        return counted

    draws = _draw_windows(key, np.concatenate(own_windows), counted_in_each)
    return [
        weigh(key, draws.part(*place), choices_for(key, tokens))
        for tokens, place in zip(sequences, places, strict=True)
    ]


def draw(key: Key, tokens: Ints) -> Draws:
    return _draw_windows(key, key.windows(tokens), partial(key.counted_by_engine, tokens))


def choices_for(key: Key, tokens: Ints, prompt: str | None = None) -> Choices:
    if isinstance(key, EngineKey) and isinstance(point_rule(key).table, WeightedPoints):
        return judge_choices(tokens, key.tokenizer, key.proxy_model, prompt)
    return Choices(np.zeros(len(tokens), dtype=np.uint8), "equal")


def weigh(key: Key, draws: Draws, choices: Choices) -> Scored:
    table = point_rule(key).table
    classes = choices.classes[len(choices.classes) - len(draws.scores) :]
    cells = classes * np.int16(table.points.shape[1]) + draws.outcomes
    points = table.points.ravel().take(cells)
    scores, _, previous, counted = draws
    new_anywhere = new_nearby = previous < 0
    if len(previous) > NEARBY:
        new_nearby = previous < np.arange(-NEARBY, len(previous) - NEARBY, dtype=np.int32)
        new_nearby |= new_anywhere
    return Scored(
        scores, previous, counted, classes, points, table, choices.weights, new_anywhere, new_nearby
    )


def _draw_windows(key: Key, windows: Ints, counted: Callable[[Ints, Unsigned], Bools]) -> Draws:
    scores = np.empty(len(windows))
    outcomes = np.empty(len(windows), dtype=np.uint8)
    if not len(windows):
        return Draws(scores, outcomes, np.empty(0, dtype=np.int64), np.empty(0, dtype=np.bool_))
    seeds = np.empty(len(windows), dtype=np.uint64)
    for batch in batches(len(windows), _BATCH, "Seeding"):
        seeds[batch] = key.seeds(windows[batch])
    counted_by_engine = counted(windows, seeds)
    observe = point_rule(key).observe

    if len(windows) <= key.unsorted_windows:
        from wmtrace.stats.previous import previous_equal

        for batch in batches(len(windows), _BATCH, "Scoring"):
            scores[batch], outcomes[batch] = observe(key, windows[batch], seeds[batch])
        previous = previous_equal(extend_fingerprints(seeds, windows[:, -1]))
        return Draws(scores, outcomes, previous, counted_by_engine)

    # A green list is costly, so each distinct pair is scored once, and in order of its seed.
    repeats = find_repeats(extend_fingerprints(seeds, windows[:, -1]))
    for batch in batches(len(repeats.firsts), _BATCH, "Scoring"):
        firsts = repeats.firsts[batch]
        scores[firsts], outcomes[firsts] = observe(key, windows[firsts], seeds[firsts])
    del seeds, windows  # At ten million tokens, each is up to 80 MB of the peak.
    if len(repeats.firsts) < len(scores):
        copies = ~repeats.opens_group
        originals = repeats.firsts[repeats.opens_group.cumsum(dtype=np.int32)[copies] - 1]
        places = repeats.order[copies]
        scores[places], outcomes[places] = scores[originals], outcomes[originals]
    return Draws(scores, outcomes, repeats.previous(), counted_by_engine)
