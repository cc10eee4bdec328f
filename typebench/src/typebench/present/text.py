"""Figures and statuses in words, shared by the terminal, Markdown and the site."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from typebench.contracts.models import Estimate, Machine, Results, RunResult
from typebench.contracts.taxonomy import FailurePhase, Scenario, ThreadMode
from typebench.present.work import work_notes

NOTHING = "-"
COLUMNS = ("Checker", "Rank", "Time", "Ratio", "CPU", "Memory", "Lines/s")
SCENARIOS = {
    Scenario.COLD: "cold check",
    Scenario.WARM: "warm cache, no change",
    Scenario.EDIT: "re-check after an edit",
    Scenario.LSP_START: "editor, first diagnostics",
    Scenario.LSP_EDIT: "editor, edit to diagnostic",
    Scenario.LOOP: "the daily loop",
}
# Control characters and direction overrides, which could rewrite what a reader sees.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def significant(value: float) -> str:
    """Three significant digits, and never an exponent."""
    value = float(f"{value:.3g}")
    decimals = max(0, 2 - math.floor(math.log10(value))) if value else 0
    return f"{value:,.{decimals}f}"


def seconds(value: float | None) -> str:
    return NOTHING if value is None else f"{significant(value)} s"


def mebibytes(count: float) -> str:
    return f"{count / 2**20:,.0f} MiB"


def with_interval(
    estimate: Estimate, unit: str, show: Callable[[float], str] = significant, gap: str = " "
) -> str:
    if estimate.interval is None:
        return f"{show(estimate.value)}{unit}"
    low, high = map(show, estimate.interval)
    return f"{show(estimate.value)}{unit}{gap}({low}\N{EN DASH}{high})"


def ratio(run: RunResult, gap: str = " ") -> str:
    if run.ratio is None:
        return NOTHING
    return "reference" if run.ratio_to == run.label else with_interval(run.ratio, "×", gap=gap)


def standing(run: RunResult) -> str:
    if not run.offered:
        return "not offered"
    if run.failed:
        return "not measured" if run.project_is_at_fault else "not ranked"
    if run.rank is None:
        return "unfinished"
    return f"{run.rank}, tied" if run.tied_with else str(run.rank)


def failure(run: RunResult) -> str:
    if run.project_is_at_fault:
        return "the project could not be set up, so no checker was measured"
    if run.schema_version == 1 and run.failure_phase is FailurePhase.INSTALL:
        # Version 1 did not record which.
        return "the project or the checker could not be installed"
    if run.failure_phase is FailurePhase.PROOF:
        return f"{run.result_class}, did not prove the work"
    return f"{run.result_class} in the {run.failure_phase} phase"


def culprit(run: RunResult) -> str:
    """Whose failure this is."""
    return run.project if run.project_is_at_fault else run.label


def row(run: RunResult, gap: str = " ") -> list[str]:
    """The cells under COLUMNS. `gap` separates an estimate from its interval."""
    cells = [run.label, standing(run)]
    if (timing := run.timing) is None:
        return cells + [NOTHING] * (len(COLUMNS) - len(cells))
    return [
        *cells,
        with_interval(timing.wall_s, " s", gap=gap),
        ratio(run, gap),
        seconds(timing.cpu_s),
        mebibytes(run.memory.peak_bytes) if run.memory else NOTHING,
        significant(timing.lines_per_s) if timing.lines_per_s else NOTHING,
    ]


def machine(environment: Machine) -> str:
    return (
        f"{environment.cpu}, {environment.cores} cores, "
        f"{environment.memory_bytes / 2**30:.0f} GiB, {environment.system}"
    )


def cores(runs: Iterable[RunResult]) -> str:
    first, *_ = runs = list(runs)
    count = f"{first.cores} core{'s' * (first.cores > 1)}"
    if first.thread_mode is ThreadMode.ALL_CORES:
        return f"all cores ({first.cores})"
    caps = {run.thread_cap for run in runs} - {"none"}
    return f"{count}, pinned" if caps == {"hard"} else f"{count}, not pinned"


@dataclass(frozen=True)
class Comparison:
    """The runs that shared rounds. Only these may be ranked against each other."""

    runs: list[RunResult]

    @property
    def first(self) -> RunResult:
        return self.runs[0]

    @property
    def conditions(self) -> str:
        infos = [run.project_info for run in self.runs if run.project_info]
        configured = ", as configured" if any(info.as_configured for info in infos) else ""
        return f"{SCENARIOS[self.first.scenario]}, {cores(self.runs)}{configured}"

    @property
    def title(self) -> str:
        return f"{self.first.project}: {self.conditions}"

    @property
    def failures(self) -> list[RunResult]:
        """A fault of the project's is listed once, and not for every checker."""
        return list({culprit(run): run for run in self.runs if run.failed}.values())

    @property
    def notes(self) -> list[str]:
        timed = [run for run in self.runs if run.timing]
        notes: list[str] = []
        if timed:
            rounds = min(len(run.samples) for run in timed)
            notes.append(
                f"Geometric means of {rounds} shuffled rounds, with 95% intervals."
                if rounds > 1
                else "One round gives no interval, so nothing can be told apart."
            )
        if methods := sorted({run.memory.method for run in timed if run.memory}):
            notes.append(f"Memory is the process tree's peak ({', '.join(methods)}).")
        if ties := [
            f"{run.label} and {other}"
            for run in timed
            for other in run.tied_with
            if run.label < other
        ]:
            notes.append(f"Tied: {'; '.join(ties)}.")
        notes += work_notes(timed)
        if busy := next((run for run in timed if run.machine_was_busy), None):
            notes.append(
                f"The machine was busy at the start (load {busy.environment.load_average})."
                if busy.contention is None
                else f"The machine was busy: other work took {busy.contention:.0%} of the cores."
            )
        if not all(run.complete for run in self.runs):
            notes.append("Interrupted before the end.")
        return notes


def comparisons(results: Results) -> list[Comparison]:
    """Checkers in alphabetical order, which favours none of them."""
    groups: dict[object, list[RunResult]] = {}
    for run in results.runs:
        groups.setdefault((run.project, run.thread_mode, run.scenario), []).append(run)
    return [Comparison(sorted(runs, key=lambda run: run.label)) for runs in groups.values()]


def unmeasured(results: Results) -> list[str]:
    """Planned projects that the file has nothing on."""
    present = {run.project for run in results.runs}
    return [project.name for project in results.plan.projects if project.name not in present]
