"""From significant windows to passages."""

from bisect import bisect, insort
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import Floats
from wmtrace.detectors.boundaries import Boundaries, Stretch
from wmtrace.detectors.scoring import Scored
from wmtrace.detectors.significance import Standard, Test
from wmtrace.detectors.windows import Windows, unusual_windows

# The exact tail is below its large-deviation estimate, but by less than this in ln.
_ESTIMATE_SLACK = 6.0
_BATCH = 4096


class Passage(NamedTuple):
    stretch: Stretch
    """Positions in the scores."""
    test: Test
    """The significant test that found it."""


def find_passages(scored: Scored, whole: Test, standard: Standard) -> list[Passage]:
    """Passages in order of position. There is one at least if any test is significant."""
    null = standard.key.null
    everything = (0, len(scored.scores))
    least = standard.needed_surprise - _ESTIMATE_SLACK
    groups = [each.take(each.promise(null) > least) for each in unusual_windows(scored, null)]
    passages = _search(Windows.join(groups), scored, standard) if groups else []
    if not passages and standard.is_met_by(whole):
        return [Passage(Boundaries(scored, null).fit(everything, everything), whole)]
    return sorted(passages)


def _search(windows: Windows, scored: Scored, standard: Standard) -> list[Passage]:
    """Take the strongest window, fit passages to it, set aside what it overlaps, and repeat."""
    boundaries = Boundaries(scored, standard.key.null)
    windows = windows.take((windows.starts + windows.stops).argsort(kind="stable"))
    promise = windows.promise(standard.key.null)
    middles, lengths = (windows.starts + windows.stops) // 2, windows.stops - windows.starts

    def test(index: int) -> Test:
        total, count = float(windows.totals[index]), int(windows.counts[index])
        return standard.test(total, count, float(windows.prices[index]))

    def vouched(piece: Stretch) -> list[Passage]:
        """The piece, if a significant window lies mostly inside it."""
        inside = np.arange(*middles.searchsorted(piece))
        inside = inside[lengths[inside] <= 1.5 * (piece[1] - piece[0])]
        best = test(inside[promise[inside].argmax()]) if len(inside) else None
        return [Passage(piece, best)] if best and standard.is_met_by(best) else []

    taken: list[Stretch] = [(0, 0), (len(scored.scores), len(scored.scores))]
    passages: list[Passage] = []
    for index, free in _untaken(windows, promise, taken):
        if not standard.is_met_by(strongest := test(index)):
            break
        region = boundaries.fit((int(windows.starts[index]), int(windows.stops[index])), free)
        found = [each for piece in boundaries.split(region) for each in vouched(piece)]
        # Only the pieces are taken: a gap between them may still hold a weaker passage.
        for passage in found or [Passage(region, strongest)]:
            passages.append(passage)
            insort(taken, passage.stretch)
    return passages


def _untaken(
    windows: Windows, promise: Floats, taken: list[Stretch]
) -> Iterator[tuple[int, Stretch]]:
    """Strongest first, each window that overlaps nothing taken so far, and the room around it."""
    order = (-promise).argsort(kind="stable")
    for batch in np.array_split(order, len(order) // _BATCH + 1):
        # Nearly all overlap a passage from an earlier batch, and can be dropped together.
        edges = np.array(taken)
        after = edges[:, 1].searchsorted(windows.starts[batch], side="right")
        for index in batch[edges[after, 0] >= windows.stops[batch]].tolist():
            after = bisect(taken, windows.starts[index], key=itemgetter(1))
            if taken[after][0] >= windows.stops[index]:
                yield index, (taken[after - 1][1], taken[after][0])
