"""From significant windows to passages."""

import math
from bisect import bisect, insort
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import Ints
from wmtrace.detectors.scoring import Scored
from wmtrace.detectors.search.boundaries import Boundaries, Stretch
from wmtrace.detectors.search.windows import Windows, promising_windows
from wmtrace.detectors.significance import Test, Threshold

_BATCH = 4096


class Passage(NamedTuple):
    stretch: Stretch
    """Positions in the scores."""
    test: Test
    """The significant test that found it."""


class PassageSearch:
    def __init__(self, scored: Scored, threshold: Threshold) -> None:
        self._scored = scored
        self._threshold = threshold
        self._tests: dict[int, Test] = {}

    @cached_property
    def _windows(self) -> Windows | None:
        return promising_windows(self._scored, self._threshold.least_estimate)

    def strongest(self) -> Test:
        """The test of the most promising window, which costs far less than its passage."""
        if not (windows := self._windows):
            return Test()
        return self._test(windows, int(windows.approx_neg_log_p.argmax()))

    def passages(self, whole: Test) -> list[Passage]:
        """In order of position. There is one at least if any test is significant."""
        passages = self._search(self._windows) if self._windows else []
        if not passages and self._threshold.is_met_by(whole):
            everything = (0, len(self._scored.scores))
            return [Passage(Boundaries(self._scored).fit(everything, everything), whole)]
        return sorted(passages)

    def _test(self, windows: Windows, index: int) -> Test:
        if index not in self._tests:
            factor = math.exp(windows.log_factors[index])
            self._tests[index] = self._threshold.test(windows.sums(index, self._scored), factor)
        return self._tests[index]

    def _search(self, windows: Windows) -> list[Passage]:
        """Take the strongest window, fit passages to it, set aside what it overlaps, and repeat."""
        size, is_met_by = len(self._scored.scores), self._threshold.is_met_by
        boundaries = Boundaries(self._scored)
        middles = (windows.starts + windows.stops) // 2
        inside_text = windows._replace(stops=np.minimum(windows.stops, size))
        lengths = inside_text.stops - windows.starts

        def confirmed(piece: Stretch) -> list[Passage]:
            """The piece, if a significant window lies mostly inside it."""
            inside = np.arange(*middles.searchsorted(piece))
            inside = inside[lengths[inside] <= 1.5 * (piece[1] - piece[0])]
            if not len(inside):
                return []
            best = self._test(windows, int(inside[windows.approx_neg_log_p[inside].argmax()]))
            return [Passage(piece, best)] if is_met_by(best) else []

        taken: list[Stretch] = [(0, 0), (size, size)]
        passages: list[Passage] = []
        for index, free in _untaken(inside_text, taken):
            if not is_met_by(strongest := self._test(windows, index)):
                break
            window = int(windows.starts[index]), int(inside_text.stops[index])
            region = boundaries.fit(window, free)
            found = [each for piece in boundaries.split(region) for each in confirmed(piece)]
            # Only the pieces are taken: a gap between them may still hold a weaker passage.
            for passage in found or [Passage(region, strongest)]:
                passages.append(passage)
                insort(taken, passage.stretch)
        return passages


def _untaken(windows: Windows, taken: list[Stretch]) -> Iterator[tuple[int, Stretch]]:
    """Strongest first, each window that overlaps nothing taken so far, and the room around it."""

    def free_of(indices: Ints) -> Ints:
        edges = np.array(taken)
        after = edges[:, 1].searchsorted(windows.starts[indices], side="right")
        return indices[edges[after, 0] >= windows.stops[indices]]

    first = int(windows.approx_neg_log_p.argmax())
    yield first, (taken[0][1], taken[-1][0])
    rest = free_of(np.delete(np.arange(len(windows.starts)), first))
    rest = rest[(-windows.approx_neg_log_p[rest]).argsort()]
    # Nearly all overlap a passage from an earlier batch, and can be dropped together.
    for start in range(0, len(rest), _BATCH):
        for index in free_of(rest[start : start + _BATCH]).tolist():
            after = bisect(taken, windows.starts[index], key=itemgetter(1))
            if taken[after][0] >= windows.stops[index]:
                yield index, (taken[after - 1][1], taken[after][0])
