"""Who is lowest over several projects, each of which counts equally.

A checker's ratio to another is the geometric mean of their paired ratios on each project. Its
interval covers run-to-run noise on these projects, with Welch and Satterthwaite's degrees of
freedom. It says nothing of other projects.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from typebench.contracts.models import Estimate
from typebench.stats.intervals import CONFIDENCE, t_quantile

# For each project, one value a round.
Samples = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Standings:
    # To the lowest, which comes first. The others follow in order.
    ratios: dict[str, Estimate]
    # The lowest, and those that were not shown to be higher.
    leaders: list[str]


def overall_ratio(ours: Samples, theirs: Samples) -> Estimate:
    logs = [
        [math.log(a / b) for a, b in zip(one, other, strict=False)]
        for one, other in zip(ours, theirs, strict=True)
    ]
    mean = statistics.fmean(map(statistics.fmean, logs))
    if min(map(len, logs)) < 2:
        return Estimate(value=math.exp(mean), interval=None)
    variances = [statistics.variance(project) / len(project) for project in logs]
    spread = 0.0
    if total := sum(variances):
        shares = zip(variances, logs, strict=True)
        freedom = 1 / sum((v / total) ** 2 / (len(project) - 1) for v, project in shares)
        spread = t_quantile(CONFIDENCE, freedom) * math.sqrt(total) / len(logs)
    interval = (math.exp(mean - spread), math.exp(mean + spread))
    return Estimate(value=math.exp(mean), interval=interval)


def standings(samples: dict[str, Samples]) -> Standings:
    """Every checker has samples of the same projects, in the same order."""

    def level(label: str) -> float:
        return statistics.geometric_mean(map(statistics.geometric_mean, samples[label]))

    ordered = sorted(samples, key=level)
    ratios = {label: overall_ratio(samples[label], samples[ordered[0]]) for label in ordered}
    leaders = [
        label for label, ratio in ratios.items() if not ratio.interval or ratio.interval[0] <= 1
    ]
    return Standings(ratios, leaders)
