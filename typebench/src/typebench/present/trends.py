"""One checker's history on one project, cut wherever seconds stop being comparable."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from typebench.contracts.models import Estimate, RunResult
from typebench.present import text
from typebench.present.text import Comparison
from typebench.provision.checkers import label_for
from typebench.stats.ranking import paired_ratio

CALIBRATION_TOLERANCE = 1.15


@dataclass(frozen=True)
class Stretch:
    """Runs whose seconds share a scale, and what ended the stretch before."""

    change: str
    runs: list[RunResult]
    ratios: list[Estimate | None]

    @property
    def warning(self) -> str:
        return f"{self.change}. Seconds above and below this line cannot be compared."

    def rows(self, anchor: str | None) -> list[list[str]]:
        """Under its trend's columns."""
        rows: list[list[str]] = []
        for run, ratio in zip(self.runs, self.ratios, strict=True):
            missing = text.failure(run) if run.failed else text.standing(run)
            cells = [
                run.label,
                f"{run.started:%Y-%m-%d}",
                run.environment.machine_id,
                text.seconds(calibration_s(run)),
                text.with_interval(run.timing.wall_s, " s") if run.timing else missing,
                text.mebibytes(run.memory.peak_bytes) if run.memory else text.NOTHING,
            ]
            if anchor:
                relative = text.with_interval(ratio, "×") if ratio else text.NOTHING
                cells.append("reference" if run.label == anchor else relative)
            rows.append(cells)
        return rows


@dataclass(frozen=True)
class Trend:
    title: str
    # A checker that ran in the same rounds every time. Ratios to it survive a change of machine.
    anchor: str | None
    stretches: list[Stretch]

    @property
    def compares_something(self) -> bool:
        """One version, measured under other conditions each time, does not."""
        labels = {run.label for stretch in self.stretches for run in stretch.runs}
        return len(labels) > 1 or any(len(stretch.runs) > 1 for stretch in self.stretches)

    @property
    def columns(self) -> list[str]:
        columns = ["Version", "Date", "Machine", "Calibration", "Time", "Memory"]
        return [*columns, f"Ratio to {self.anchor}"] if self.anchor else columns


def calibration_s(run: RunResult) -> float | None:
    """The fastest run is the one that other work disturbed least."""
    return min(run.calibration_s, default=None)


def _change(stretch: Stretch, run: RunResult) -> str:
    last = stretch.runs[-1]
    if last.environment.machine_id != run.environment.machine_id:
        return "The machine changed"
    if (old := last.project_info) and (new := run.project_info):
        if old.digest != new.digest:
            return "The project's sources changed"
        if (old.packages, old.python_version) != (new.packages, new.python_version):
            return "The project's environment changed"
    if last.machine_was_busy != run.machine_was_busy:
        return "The machine was busy" if run.machine_was_busy else "The machine was quiet again"
    # A checker that has not changed is a calibration too.
    for earlier in stretch.runs:
        same_build = (earlier.spec, earlier.tool_packages) == (run.spec, run.tool_packages)
        if same_build and earlier.timing and run.timing:
            shift = run.timing.wall_s.value / earlier.timing.wall_s.value
            if max(shift, 1 / shift) > CALIBRATION_TOLERANCE:
                return f"The machine's speed changed (this version's time {shift - 1:+.0%})"
    before = list(filter(None, map(calibration_s, stretch.runs)))
    if before and (now := calibration_s(run)):
        shift = now / statistics.median(before)
        if max(shift, 1 / shift) > CALIBRATION_TOLERANCE:
            return f"The machine's speed changed (calibration time {shift - 1:+.0%})"
    return ""


def _trend(history: list[tuple[Comparison, RunResult]]) -> Trend:
    history.sort(key=lambda entry: (text.by_version(entry[1])[1], entry[0].first.started))
    timed = [{run.label: run for run in c.runs if run.timing} for c, _ in history]
    anchor = next((label for label in timed[0] if all(label in runs for runs in timed)), None)
    stretches: list[Stretch] = []
    for (_, run), rivals in zip(history, timed, strict=True):
        change = _change(stretches[-1], run) if stretches else ""
        if change or not stretches:
            stretches.append(Stretch(change, [], []))
        stretches[-1].runs.append(run)
        stretches[-1].ratios.append(
            paired_ratio(run, rivals[anchor]) if anchor and run.timing else None
        )
    comparison, run = history[0]
    return Trend(f"{run.tool} on {comparison.title}", anchor, stretches)


def trends(comparisons: Sequence[Comparison]) -> list[Trend]:
    histories: dict[tuple[str, ...], list[tuple[Comparison, RunResult]]] = {}
    for comparison in comparisons:
        for run in comparison.runs:
            if run.offered and not run.project_is_at_fault:
                # Other arguments make another checker, and not a later version of this one.
                key = (label_for(run.tool, "", run.spec), run.project, comparison.conditions)
                histories.setdefault(key, []).append((comparison, run))
    found = [_trend(history) for _, history in sorted(histories.items())]
    return [trend for trend in found if trend.compares_something]
