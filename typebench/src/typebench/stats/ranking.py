"""Paired ratios, ties and ranks within one comparison."""

from collections.abc import Sequence

from typebench.contracts.models import Estimate, RunResult
from typebench.stats.intervals import geometric_mean


def paired_ratio(result: RunResult, reference: RunResult) -> Estimate:
    """Runs are paired by round, which cancels whatever drifts more slowly than a round."""
    pairs = zip(result.samples, reference.samples, strict=False)
    return geometric_mean([ours.wall_s / theirs.wall_s for ours, theirs in pairs])


def rank(results: Sequence[RunResult]) -> None:
    """A rank is one more than the number of checkers shown to be faster."""
    times = {result.label: result.timing.wall_s.value for result in results if result.timing}
    timed = [result for result in results if result.label in times]
    for result in timed:
        reference = min(timed, key=lambda other: times[other.label])
        result.ratio, result.ratio_to = paired_ratio(result, reference), reference.label
        intervals = {
            other.label: paired_ratio(result, other).interval or (0, 1)
            for other in timed
            if other is not result
        }
        result.rank = 1 + sum(low > 1 for low, _ in intervals.values())
        result.tied_with = [label for label, (low, high) in intervals.items() if low <= 1 <= high]
