"""From significant windows to passages."""

import math
from bisect import bisect, insort
from collections.abc import Iterator
from functools import cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from wmtrace.detectors.scoring import Scored
from wmtrace.detectors.search.boundaries import Boundaries, Stretch
from wmtrace.detectors.search.windows import Windows, promising_windows
from wmtrace.detectors.significance import Test, Threshold

# The exact tail is below its large-deviation estimate, but by less than this in ln.
_ESTIMATE_SLACK = 6.0
_BATCH = 4096


class Passage(NamedTuple):
    stretch: Stretch
    """Positions in the scores."""
    test: Test
    """The significant test that found it."""


def find_passages(scored: Scored, whole: Test, threshold: Threshold) -> list[Passage]:
    """Passages in order of position. There is one at least if any test is significant."""
    everything = (0, len(scored.scores))
    windows = promising_windows(scored, threshold.least_neg_log_p - _ESTIMATE_SLACK)
    passages = _search(windows, scored, threshold) if windows else []
    if not passages and threshold.is_met_by(whole):
        return [Passage(Boundaries(scored).fit(everything, everything), whole)]
    return sorted(passages)


def _search(windows: Windows, scored: Scored, threshold: Threshold) -> list[Passage]:
    """Take the strongest window, fit passages to it, set aside what it overlaps, and repeat."""
    boundaries = Boundaries(scored)
    middles = (windows.starts + windows.stops) // 2
    inside_text = windows._replace(stops=np.minimum(windows.stops, len(scored.scores)))
    lengths = inside_text.stops - windows.starts

    @cache
    def test(index: int) -> Test:
        return threshold.test(windows.sums(index, scored), math.exp(windows.log_factors[index]))

    def confirmed(piece: Stretch) -> list[Passage]:
        """The piece, if a significant window lies mostly inside it."""
        inside = np.arange(*middles.searchsorted(piece))
        inside = inside[lengths[inside] <= 1.5 * (piece[1] - piece[0])]
        best = test(inside[windows.approx_neg_log_p[inside].argmax()]) if len(inside) else None
        return [Passage(piece, best)] if best and threshold.is_met_by(best) else []

    taken: list[Stretch] = [(0, 0), (len(scored.scores), len(scored.scores))]
    passages: list[Passage] = []
    for index, free in _untaken(inside_text, taken):
        if not threshold.is_met_by(strongest := test(index)):
            break
        region = boundaries.fit((int(windows.starts[index]), int(inside_text.stops[index])), free)
        found = [each for piece in boundaries.split(region) for each in confirmed(piece)]
        # Only the pieces are taken: a gap between them may still hold a weaker passage.
        for passage in found or [Passage(region, strongest)]:
            passages.append(passage)
            insort(taken, passage.stretch)
    return passages


def _untaken(windows: Windows, taken: list[Stretch]) -> Iterator[tuple[int, Stretch]]:
    """Strongest first, each window that overlaps nothing taken so far, and the room around it."""
    order = (-windows.approx_neg_log_p).argsort()
    # Nearly all overlap a passage from an earlier batch, and can be dropped together.
    for batch in (order[:1], *np.array_split(order[1:], len(order) // _BATCH + 1)):
        edges = np.array(taken)
        after = edges[:, 1].searchsorted(windows.starts[batch], side="right")
        for index in batch[edges[after, 0] >= windows.stops[batch]].tolist():
            after = bisect(taken, windows.starts[index], key=itemgetter(1))
            if taken[after][0] >= windows.stops[index]:
                yield index, (taken[after - 1][1], taken[after][0])
