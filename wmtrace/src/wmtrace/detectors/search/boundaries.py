"""Where a significant passage begins and ends. These are estimates and decide no verdict."""

import math
from collections.abc import Iterator

import numpy as np

from wmtrace.core.arrays import Floats
from wmtrace.detectors.scoring import Scored

Stretch = tuple[int, int]

# The weight of a pair from its third use on. At full weight, an unmarked loop with a lucky pair
# would join a passage beside it; at none, a passage would lose the loop that it ends in.
_LOOP_WEIGHT = 0.1
# Unmarked tokens imagined into every passage, so that a perfect one has a finite strength.
_PRIOR_TOKENS = 4
# Marked text has shorter unmarked stretches of its own, wherever the model had no choice.
_SHORTEST_GAP = 48
_EDGE_REACH = 200


class Boundaries:
    def __init__(self, scored: Scored) -> None:
        self._scored = scored
        self._looping = ~(scored.new_nearby | scored.new_nearby[scored.previous])

    def fit(self, stretch: Stretch, limits: Stretch) -> Stretch:
        """The likeliest marked passage that grows out of `stretch`, within `limits`."""
        start, stop = stretch
        first, last = _steepest_rise(self._walk(stretch, stretch))
        if first == last:
            return stretch
        start, stop = start + first, start + last
        for _ in range(3):  # Strength and boundaries each depend on the other.
            reach = max(stop - start, 64)
            low, high = max(limits[0], start - reach), min(limits[1], stop + reach)
            walk = self._walk((low, high), (start, stop))
            middle = (start + stop) // 2 - low
            first, last = _median_peak(-walk[: middle + 1]), middle + _median_peak(walk[middle:])
            if first == last or (low + first, low + last) == (start, stop):
                break
            start, stop = low + first, low + last
        return start, stop

    def split(self, stretch: Stretch) -> Iterator[Stretch]:
        """The passages in `stretch`, in order, without the unmarked gaps between them."""
        pending = [stretch]
        while pending:
            start, stop = whole = pending.pop()
            first, last = _steepest_rise(self._walk(whole, whole, sign=-1))
            gap = start + first, start + last
            if last - first >= _SHORTEST_GAP and self._is_better_without(whole, gap):
                sides = (gap[1], stop), (start, gap[0])
                pending += [self.fit(side, side) for side in sides if side[0] < side[1]]
            else:
                yield whole

    def _is_better_without(self, whole: Stretch, gap: Stretch) -> bool:
        sums = np.column_stack([self._sums(whole), self._sums(whole) - self._sums(gap)])
        with_gap, without = self._scored.table.log_likelihood_ratios(sums).max(axis=0)
        return bool(without - with_gap > math.log(whole[1] - whole[0]))

    def _sums(self, stretch: Stretch) -> Floats:
        return self._scored.sums(*stretch, self._scored.new_nearby).vector

    def _walk(self, stretch: Stretch, passage: Stretch, sign: int = 1) -> Floats:
        """Running log-likelihood ratio over `stretch`, for a mark as strong as `passage`'s."""
        scored, table, part = self._scored, self._scored.table, slice(*stretch)
        sums = self._sums(passage)
        imagined = sums[1:] * (_PRIOR_TOKENS / max(1, sums[1:].sum()))
        sums[0] += table.means @ imagined
        sums[1:] += imagined
        tilt, log_mgfs = table.likeliest_tilt(sums)
        walk = np.zeros(stretch[1] - stretch[0] + 1)
        steps = np.multiply(scored.points[part], sign * tilt, out=walk[1:])
        steps -= (sign * log_mgfs).take(scored.classes[part])
        np.multiply(steps, _LOOP_WEIGHT, out=steps, where=self._looping[part])
        return walk.cumsum(out=walk)


def _median_peak(log_likelihoods: Floats) -> int:
    """The posterior median, which on real text lies nearer the true edge than the mode does."""
    mode = int(log_likelihoods.argmax())
    low = max(0, mode - _EDGE_REACH)
    mass = np.exp(log_likelihoods[low : mode + _EDGE_REACH] - log_likelihoods[mode]).cumsum()
    return low + int(mass.searchsorted(mass[-1] / 2))


def _steepest_rise(walk: Floats) -> Stretch:
    lows = np.minimum.accumulate(walk)
    last = int(np.subtract(walk, lows, out=lows).argmax())
    return int(walk[: last + 1].argmin()), last
