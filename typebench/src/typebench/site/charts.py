"""Scales and groupings for the site's charts, which the templates draw as SVG."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from typebench.contracts.models import Estimate, RunResult
from typebench.present.text import Comparison
from typebench.stats.overall import Standings

_MOST_TICKS = 4


class Point(NamedTuple):
    run: RunResult
    lines: int
    value: float


def seconds(run: RunResult) -> float | None:
    return run.timing.wall_s.value if run.timing else None


def mebibytes(run: RunResult) -> float | None:
    return run.memory.peak_bytes / 2**20 if run.memory else None


@dataclass(frozen=True)
class LogScale:
    """Maps values to percentages, so that equal ratios are equal distances."""

    low: float
    high: float

    def __call__(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(100 * min(1, max(0, share)), 2)

    @property
    def ticks(self) -> list[float]:
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        found: list[float] = []
        for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            values = [step * 10.0**power for power in powers for step in steps]
            found = [value for value in values if 4 < self(value) < 96]
            if len(found) <= _MOST_TICKS:
                break
        return found


def scale(values: Iterable[float]) -> LogScale:
    ordered = sorted(values) or [1.0]
    padding = max(1.3, (ordered[-1] / ordered[0]) ** 0.08)
    return LogScale(ordered[0] / padding, ordered[-1] * padding)


def _extent(estimate: Estimate) -> tuple[float, ...]:
    return estimate.interval or (estimate.value,)


def ratio_scale(runs: Sequence[RunResult]) -> LogScale:
    return scale(value for run in runs if run.ratio for value in _extent(run.ratio))


def sample_scale(runs: Sequence[RunResult]) -> LogScale:
    return scale(sample.wall_s for run in runs for sample in run.samples)


def time_scale(runs: Sequence[RunResult]) -> LogScale:
    return scale(value for run in runs if run.timing for value in _extent(run.timing.wall_s))


def largest_peak(runs: Sequence[RunResult]) -> int:
    return max((run.memory.peak_bytes for run in runs if run.memory), default=0)


def standings_scale(found: Standings) -> LogScale:
    return scale(value for ratio in found.ratios.values() for value in _extent(ratio))


def series(
    comparisons: Sequence[Comparison], quantity: Callable[[RunResult], float | None]
) -> dict[str, list[Point]]:
    """Each checker's points, in order of project size."""
    found: dict[str, list[Point]] = {}
    for comparison in sorted(comparisons, key=lambda comparison: comparison.lines):
        for run in comparison.runs:
            if run.timing and comparison.lines and (value := quantity(run)):
                found.setdefault(run.label, []).append(Point(run, comparison.lines, value))
    return found


def highest_first(lines: dict[str, list[Point]]) -> list[list[Point]]:
    return sorted(lines.values(), key=lambda points: -points[-1].value)
