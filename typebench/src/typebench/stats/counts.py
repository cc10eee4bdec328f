"""A test for counts that barely vary, which needs far fewer pairs than a test of times.

The interval is Student's t on the logarithms of two samples, with their variances pooled. It is
looked at after each number of pairs in LOOKS, and the looks share the error rate equally.
"""

import math
import statistics
from collections.abc import Sequence

from typebench.contracts.models import Finding
from typebench.contracts.taxonomy import Verdict
from typebench.stats import sequential
from typebench.stats.intervals import t_quantile

LOOKS = (3, 6, 12)


def noise(baseline: Sequence[float], candidate: Sequence[float]) -> float:
    """How much one side's count varies from run to run, as a relative standard deviation."""
    variances = [statistics.variance(map(math.log, side)) for side in (baseline, candidate)]
    return math.sqrt(statistics.fmean(variances))


def is_unstable(baseline: Sequence[float], candidate: Sequence[float], margin: float) -> bool:
    """With more noise than this, even the last look could seldom show two sides to be the same."""
    return len(candidate) >= LOOKS[0] and noise(baseline, candidate) > margin / 2


def decide(baseline: Sequence[float], candidate: Sequence[float], margin: float) -> Finding:
    pairs = min(len(baseline), len(candidate))
    looked = max((look for look in LOOKS if look <= pairs), default=0)
    if not looked:
        return Finding(verdict=Verdict.INCONCLUSIVE, ratio=None, interval=None, pairs=pairs)
    old, new = baseline[:looked], candidate[:looked]
    ratio = statistics.geometric_mean(new) / statistics.geometric_mean(old)
    confidence = 1 - (1 - sequential.CONFIDENCE) / len(LOOKS)
    spread = t_quantile(confidence, 2 * looked - 2) * noise(old, new) * math.sqrt(2 / looked)
    interval = (ratio / math.exp(spread), ratio * math.exp(spread))
    verdict = sequential.verdict_for(ratio, interval, margin)
    if is_unstable(baseline, candidate, margin):
        verdict = Verdict.INCONCLUSIVE
    return Finding(verdict=verdict, ratio=ratio, interval=interval, pairs=pairs)
