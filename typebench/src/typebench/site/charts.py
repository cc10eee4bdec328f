"""Scales and groupings for the site's charts, which the templates draw as SVG."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from typebench.contracts.models import Estimate, RunResult
from typebench.present.summary import by_conditions
from typebench.present.text import Comparison, by_version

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


@dataclass(frozen=True)
class Panel:
    """Each checker's latest comparison on each project, on one machine under like conditions."""

    comparisons: list[Comparison]

    @property
    def labels(self) -> list[str]:
        runs = sorted((run for c in self.comparisons for run in c.runs), key=by_version)
        return list(dict.fromkeys(run.label for run in runs))

    def has(self, project: str, label: str) -> bool:
        runs = (run for comparison in self.comparisons for run in comparison.runs)
        return any((run.project, run.label) == (project, label) for run in runs)

    def rows_for(self, project: str) -> int:
        return sum(comparison.first.project == project for comparison in self.comparisons)

    def series(self, quantity: Callable[[RunResult], float | None]) -> dict[str, list[Point]]:
        """Each checker's points, in order of project size."""
        found: dict[str, list[Point]] = {}
        latest = {(run.project, run.label): run for c in self.comparisons for run in c.runs}
        for run in latest.values():
            if not (run.timing and run.project_info and run.project_info.lines):
                continue
            if value := quantity(run):
                found.setdefault(run.label, []).append(Point(run, run.project_info.lines, value))
        return {
            label: sorted(points, key=lambda point: point.lines)
            for label, points in sorted(found.items())
        }


def panels(comparisons: Sequence[Comparison]) -> list[Panel]:
    found: list[Panel] = []
    for group in by_conditions(comparisons):
        latest = {(run.project, run.label): c for c in group for run in c.runs}
        if len({project for project, _ in latest}) > 1:
            kept = [c for c in group if any(c is other for other in latest.values())]
            found.append(Panel(sorted(kept, key=lambda comparison: comparison.first.project)))
    return found


def highest_first(series: dict[str, list[Point]]) -> list[list[Point]]:
    return sorted(series.values(), key=lambda points: -points[-1].value)
