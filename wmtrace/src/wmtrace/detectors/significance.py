"""From a sum of scores to the p-values that a verdict rests on. See docs/RESEARCH.md."""

import math
from typing import NamedTuple

from wmtrace.dialects.base import Key

# Where a word has one colour everywhere, a key that favours common words favours every text.
# By Markov's inequality, this factor leaves at most 1 key in 500 above ten times alpha.
CONTEXT_FREE_FACTOR = 50.0


class Test(NamedTuple):
    """Tests compare by strength: the smaller is the stronger."""

    log_adjusted_p: float = 0.0
    log_p: float = 0.0
    total: float = 0.0
    usable_tokens: int = 0

    @property
    def adjusted_p_value(self) -> float:
        return math.exp(self.log_adjusted_p)


class Threshold(NamedTuple):
    """What one key's tests must reach, when `comparisons` keys and text variants share `alpha`."""

    key: Key
    comparisons: float
    alpha: float

    def test(self, total: float, usable_tokens: int, bonferroni_factor: float = 1.0) -> Test:
        """Adjusted by Bonferroni's correction, which holds however tests depend on each other."""
        factor = CONTEXT_FREE_FACTOR if self.key.context_length == 0 else 1.0
        log_p = min(0.0, self.key.null.log_tail(total, usable_tokens) + math.log(factor))
        log_adjusted_p = log_p + math.log(
            bonferroni_factor * self.comparisons * self.key.key_inflation
        )
        return Test(min(0.0, log_adjusted_p), log_p, total, usable_tokens)

    def is_met_by(self, test: Test) -> bool:
        return test.adjusted_p_value <= self.alpha

    @property
    def least_neg_log_p(self) -> float:
        """A lower bound on -ln of a significant window's adjusted p-value."""
        return math.log(self.comparisons / self.alpha)
