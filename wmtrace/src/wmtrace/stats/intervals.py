"""Measured rates and their uncertainty."""

import math
from bisect import bisect
from typing import TypedDict

from wmtrace.stats.tails import log_binomial_tail

_STEPS = 10**12


class Rate(TypedDict):
    """`hits` of `trials`, with Clopper and Pearson's exact 95% interval."""

    hits: int
    trials: int
    rate: float
    low: float
    high: float


def measured_rate(hits: int, trials: int) -> Rate:
    low = _lower_limit(hits, trials)
    high = 1 - _lower_limit(trials - hits, trials)
    return Rate(hits=hits, trials=trials, rate=hits / trials, low=low, high=high)


def _lower_limit(hits: int, trials: int) -> float:
    def log_tail(step: int) -> float:
        return log_binomial_tail(hits, trials, step / _STEPS)

    return bisect(range(1, _STEPS), math.log(0.025), key=log_tail) / _STEPS
