"""The search for a marked passage: a fixed family of windows, each with a Bonferroni factor.

Windows are 32, 48, 64, 96, ... tokens long and an eighth of that apart, so there are fewer of
them than tokens. The whole text has half of alpha, and the lengths share the rest equally.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import Bools, Floats, Ints
from wmtrace.detectors.scoring import NEARBY, Scored, Sums
from wmtrace.stats.points import WeightedPoints

SHORTEST_SEARCHED = 256
"""A shorter text is tested only as a whole: searching it would cost more than it could find."""

_BLOCK = 8
# Up to this many blocks, all lengths are ranked in one step and their layout is kept.
_FEW_BLOCKS = 1024
_WINDOWS_AT_ONCE = 2**14
# Only millions of marked tokens give more, and then a sample of them finds the same passages.
_MOST_OF_ONE_LENGTH = 60_000


class Windows(NamedTuple):
    starts: Ints
    stops: Ints
    log_factors: Floats
    """ln of the Bonferroni factor on each window's p-value."""
    approx_neg_log_p: Floats
    """Roughly -ln of each adjusted p-value: good enough to rank windows, not to judge them."""

    def take(self, which: Bools | Ints | slice) -> "Windows":
        return Windows._make(column[which] for column in self)

    def sums(self, index: int, scored: Scored) -> Sums:
        start, stop = int(self.starts[index]), int(self.stops[index])
        usable = scored.new_nearby if stop - start <= NEARBY else scored.new_anywhere
        return scored.sums(start, min(stop, len(usable)), usable)


def whole_text_factor(scored: Scored) -> int:
    return 2 if len(scored.scores) >= SHORTEST_SEARCHED else 1


def promising_windows(scored: Scored, least: float) -> Windows | None:
    """Those whose `approx_neg_log_p` is above `least`, in order of their middles.

    The last window of each length may reach past the end of the text.
    """
    if rules_out_windows(scored, least):
        return None
    blocks = -(-len(scored.scores) // _BLOCK)
    running = _running_sums(scored, blocks)
    if blocks <= _FEW_BLOCKS:
        found = _ranked(_whole_layout(blocks), running, scored, least)
    else:
        found = _by_middle(_sampled(each, running, scored, least) for each in _layouts(blocks))
    return found if len(found.starts) else None


def rules_out_windows(scored: Scored, least: float) -> bool:
    """Whether a quick bound shows that no window's `approx_neg_log_p` is above `least`."""
    if len(scored.scores) < SHORTEST_SEARCHED:
        return True
    blocks = -(-len(scored.scores) // _BLOCK)
    # Longer texts gain little, and keys with equal points would have to load Numba for it.
    if blocks > _FEW_BLOCKS or not isinstance(scored.table, WeightedPoints):
        return False
    from wmtrace.detectors.search.screen import reaches_log_ratio

    def reaches(usable: Bools, fewest_blocks: int, log_factor: float) -> bool:
        steps = scored.points, scored.classes, usable, scored.table.ratio_coefficients
        return reaches_log_ratio(*steps, _BLOCK, fewest_blocks, least + log_factor)

    short, long = _least_log_factors(blocks)
    if reaches(scored.new_nearby, 1, short):
        return False
    return long == math.inf or not reaches(scored.new_anywhere, NEARBY // _BLOCK, long)


@lru_cache(maxsize=_FEW_BLOCKS)
def _least_log_factors(blocks: int) -> tuple[float, float]:
    """Among the windows up to `NEARBY` tokens long, and among the longer ones."""
    layout = _whole_layout(blocks)
    is_long = layout.stops - layout.starts > NEARBY
    factors = layout.log_factors
    return float(factors[~is_long].min()), float(factors[is_long].min(initial=math.inf))


def _layouts(blocks: int) -> Iterator[Windows]:
    """The windows of each length, not yet ranked."""
    lengths = [base << doubling for doubling in range(blocks.bit_length()) for base in (4, 6)]
    lengths = [length for length in lengths if length < blocks]
    for length in lengths:
        stride = max(1, length // 8)
        places = math.ceil((blocks - length) / stride) + 1
        starts = np.arange(places) * (stride * _BLOCK)
        log_factors = np.full(places, math.log(2 * len(lengths) * places))
        yield Windows(starts, starts + length * _BLOCK, log_factors, log_factors)


@lru_cache(maxsize=256)
def _whole_layout(blocks: int) -> Windows:
    return _by_middle(_layouts(blocks))


def _by_middle(groups: Iterable[Windows]) -> Windows:
    windows = Windows._make(map(np.concatenate, zip(*groups, strict=True)))
    return windows.take((windows.starts + windows.stops).argsort(kind="stable"))


def _sampled(layout: Windows, running: NDArray[np.int32], scored: Scored, least: float) -> Windows:
    starts = range(0, len(layout.starts), _WINDOWS_AT_ONCE)
    parts = (layout.take(slice(start, start + _WINDOWS_AT_ONCE)) for start in starts)
    found = _by_middle(_ranked(part, running, scored, least) for part in parts)
    return found.take(slice(None, None, 1 + len(found.starts) // _MOST_OF_ONE_LENGTH))


def _ranked(layout: Windows, running: NDArray[np.int32], scored: Scored, least: float) -> Windows:
    rows = running.shape[1]
    half = (layout.stops - layout.starts > NEARBY) * rows
    flat = running.reshape(2 * rows, -1)
    sums = flat.take(np.minimum(layout.stops // _BLOCK, rows - 1) + half, axis=0)
    sums -= flat.take(layout.starts // _BLOCK + half, axis=0)  # (windows, 1 + classes)
    ratios = scored.table.log_likelihood_ratios(sums.astype(np.float32).T)  # (tilts, windows)
    approx_neg_log_p = ratios.max(axis=0) - layout.log_factors
    ranked = layout._replace(approx_neg_log_p=approx_neg_log_p)
    return ranked.take((approx_neg_log_p > least).nonzero()[0])


def _running_sums(scored: Scored, blocks: int) -> NDArray[np.int32]:
    """Points and class counts before each block: (new nearby or anywhere, blocks + 1, columns)."""
    columns = 1 + len(scored.table.points)
    edges = np.arange(0, len(scored.scores), _BLOCK)
    cells = (np.arange(blocks) * columns + 1).repeat(_BLOCK)[: len(scored.scores)]
    cells += scored.classes
    running = np.zeros((2, blocks + 1, columns), dtype=np.int32)
    for sums, usable in zip(running, (scored.new_nearby, scored.new_anywhere), strict=True):
        # Repeats fall in the first cell, which the points then overwrite.
        sums[1:] = np.bincount(cells * usable, minlength=blocks * columns).reshape(blocks, columns)
        sums[1:, 0] = np.add.reduceat(scored.points * usable, edges, dtype=np.int32)
    return running.cumsum(axis=1, out=running)
