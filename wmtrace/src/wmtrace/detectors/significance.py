"""From a sum of scores to the p-values that a verdict rests on. See docs/RESEARCH.md."""

import math

from wmtrace.dialects.base import Key

# Where a word has one colour everywhere, a key that favours common words favours every text.
# By Markov's inequality, this factor leaves at most 1 key in 500 above ten times alpha.
CONTEXT_FREE_FACTOR = 50.0


def log_p_value(key: Key, total: float, usable_tokens: int) -> float:
    """ln of the p-value of `usable_tokens` distinct scores that sum to `total`."""
    factor = CONTEXT_FREE_FACTOR if key.context_length == 0 else 1.0
    return min(0.0, key.null.log_tail(total, usable_tokens) + math.log(factor))


def adjusted_p_value(key: Key, log_p: float, tests: float) -> float:
    """Bonferroni's correction, which holds however the tests depend on each other."""
    return min(1.0, math.exp(log_p) * tests * key.key_allowance)
