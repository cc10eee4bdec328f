"""Measured rates and their uncertainty."""

import math
from bisect import bisect
from typing import NamedTuple

from wmtrace.core.tails import log_binomial_tail

_STEPS = 10**12


class Rate(NamedTuple):
    """`hits` of `trials`, with Clopper and Pearson's exact 95% interval."""

    hits: int
    trials: int
    rate: float
    low: float
    high: float


def measured_rate(hits: int, trials: int) -> Rate:
    low, high = _lower_limit(hits, trials), 1 - _lower_limit(trials - hits, trials)
    return Rate(hits, trials, hits / trials, low, high)


def _lower_limit(hits: int, trials: int) -> float:
    def log_tail(step: int) -> float:
        return log_binomial_tail(hits, trials, step / _STEPS)

    return bisect(range(1, _STEPS), math.log(0.025), key=log_tail) / _STEPS
