"""A test of paired ratios that may be looked at after every pair.

If m is the true median, each ratio falls below it like the toss of a fair coin. With k of n
below, the Beta(a, a) mixture of likelihood ratios

    M = 2^n B(a + k, a + n - k) / B(a, a)

is a martingale, so by Ville's inequality it ever reaches 1/alpha with probability at most alpha.
The values of m with M < 1/alpha therefore cover the median at all n at once.
"""

import math
import statistics
from bisect import bisect_left
from collections.abc import Sequence

from typebench.contracts.models import Finding
from typebench.contracts.taxonomy import Verdict

CONFIDENCE = 0.99
_PRIOR = 2.0


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _is_plausible(below: int, count: int) -> bool:
    mixture = _log_beta(_PRIOR + below, _PRIOR + count - below) - _log_beta(_PRIOR, _PRIOR)
    return count * math.log(2) + mixture < -math.log(1 - CONFIDENCE)


MIN_PAIRS = next(count for count in range(1, 100) if not _is_plausible(0, count))


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """None while there are too few values to rule anything out."""
    ordered, count = sorted(values), len(values)
    fewest = bisect_left(range(count // 2 + 1), True, key=lambda k: _is_plausible(k, count))
    return (ordered[fewest - 1], ordered[-fewest]) if fewest else None


def verdict_for(
    ratio: float,
    interval: tuple[float, float],
    margin: float,
    names: tuple[Verdict, Verdict] = (Verdict.FASTER, Verdict.SLOWER),
) -> Verdict:
    """A difference must be certain (the interval) and worth acting on (the estimate)."""
    low, high = interval
    upper, lower = 1 + margin, 1 / (1 + margin)
    if low > 1 and ratio > upper:
        return names[1]
    if high < 1 and ratio < lower:
        return names[0]
    return Verdict.SAME if lower <= low and high <= upper else Verdict.INCONCLUSIVE


def decide(
    ratios: Sequence[float],
    margin: float,
    names: tuple[Verdict, Verdict] = (Verdict.FASTER, Verdict.SLOWER),
) -> Finding:
    interval = median_interval(ratios)
    ratio = statistics.median(ratios) if ratios else None
    verdict = Verdict.INCONCLUSIVE
    if interval and ratio:
        verdict = verdict_for(ratio, interval, margin, names)
    return Finding(verdict=verdict, ratio=ratio, interval=interval, pairs=len(ratios))
