"""Exact upper tails, as natural logarithms that stay finite where the probability underflows.

Each is a direct sum over the terms that matter, O(sqrt(n)) of them. SciPy's log tails
return -inf in the far tail, and importing them adds 0.2 s to every command.
"""

import math

import numpy as np

from wmtrace.core.arrays import Floats
from wmtrace.core.contracts import require

# A first term this small, on the near side of the mean, leaves a tail that rounds to 1.
_NEGLIGIBLE = -60


def log_binomial_tail(successes: int, trials: int, rate: float) -> float:
    """ln P(X >= successes) for X ~ Binomial(trials, rate)."""
    require(0 <= successes <= trials, "successes must lie between 0 and trials")
    require(0.0 < rate < 1.0, "rate must lie strictly between 0 and 1")
    if successes in (0, trials):
        return successes * math.log(rate)
    log_first = (
        math.lgamma(trials + 1)
        - math.lgamma(successes + 1)
        - math.lgamma(trials - successes + 1)
        + successes * math.log(rate)
        + (trials - successes) * math.log1p(-rate)
    )
    mean = trials * rate
    if successes < mean and log_first < _NEGLIGIBLE:
        return 0.0
    last = min(trials, max(successes, math.ceil(mean)) + _reach(mean * (1 - rate)))
    odds = rate / (1 - rate)
    # Term k is (trials + 1 - k) / k * odds times the one before it.
    ratios = (trials + 1) * odds / np.arange(successes + 1, last + 1, dtype=np.float64)
    ratios -= odds
    return _log_series(log_first, ratios)


def log_gamma_tail(total: float, shape: int) -> float:
    """ln P(G >= total) for G ~ Gamma(shape, 1), which is ln P(Poisson(total) < shape)."""
    require(shape >= 1, "shape must be at least 1")
    require(total >= 0, "total must not be negative")
    if total == 0:
        return 0.0
    top = shape - 1
    log_first = top * math.log(total) - total - math.lgamma(shape)
    if top > total and log_first < _NEGLIGIBLE:
        return 0.0
    counts = np.arange(top, max(0, min(top, total) - _reach(total)), -1, dtype=np.float64)
    return _log_series(log_first, counts / total)


def _reach(variance: float) -> int:
    """The distance from the mean past which terms are below double precision."""
    return int(9 * math.sqrt(variance)) + 40


def _log_series(log_first: float, ratios: Floats) -> float:
    """ln of a sum, given its first term and the ratio of each further term to the last."""
    return min(0.0, log_first + math.log1p(ratios.cumprod().sum()))
