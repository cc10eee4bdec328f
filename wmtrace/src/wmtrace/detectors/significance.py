"""From a sum of points to the p-values that a verdict rests on. See docs/RESEARCH.md."""

import math
from typing import NamedTuple

from wmtrace.detectors.scoring import Sums
from wmtrace.dialects.base import Key

# The exact tail is below its large-deviation estimate, but by less than this in ln.
_ESTIMATE_SLACK = 6.0


class Test(NamedTuple):
    """Tests compare by strength: the smaller is the stronger."""

    log_adjusted_p: float = 0.0
    log_p: float = 0.0
    total: float = 0.0
    """The plain sum of the usable tokens' scores."""
    usable_tokens: int = 0

    @property
    def adjusted_p_value(self) -> float:
        return math.exp(self.log_adjusted_p)


class Threshold(NamedTuple):
    """What one key's tests must reach, when `comparisons` keys and text variants share `alpha`."""

    key: Key
    comparisons: float
    alpha: float

    def test(self, sums: Sums, bonferroni_factor: float = 1.0) -> Test:
        """Adjusted by Bonferroni's correction, which holds however tests depend on each other."""
        log_tail = sums.table.log_tail(sums.points, sums.counts)
        log_adjusted_p = min(0.0, log_tail + self._log_factor(bonferroni_factor))
        # Where a word has one colour everywhere, the plain tail is the wrong null for any one key.
        log_inflation = 0.0 if self.key.context_length else math.log(self.key.key_inflation)
        log_p = min(0.0, log_tail + log_inflation)
        return Test(log_adjusted_p, log_p, sums.total, int(sums.counts.sum()))

    def is_met_by(self, test: Test) -> bool:
        return test.adjusted_p_value <= self.alpha

    def is_reachable(self, sums: Sums, bonferroni_factor: float) -> bool:
        """Whether these tokens would be significant if each had the most points it can."""
        log_tail = sums.table.log_perfect_tail(sums.counts)
        return log_tail + self._log_factor(bonferroni_factor) <= math.log(self.alpha)

    def power(self, sums: Sums, bonferroni_factor: float) -> float | None:
        """Roughly how often a typical mark on these tokens would be found."""
        log_alpha = math.log(self.alpha) - self._log_factor(bonferroni_factor)
        return sums.table.power(sums.counts, log_alpha)

    @property
    def least_estimate(self) -> float:
        """What Chernoff's estimate of -ln p exceeds in any significant test."""
        return math.log(self.comparisons / self.alpha) - _ESTIMATE_SLACK

    def _log_factor(self, bonferroni_factor: float) -> float:
        return math.log(bonferroni_factor * self.comparisons * self.key.key_inflation)
