"""Figures and statuses in words, shared by the terminal, Markdown and the site."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from typebench.contracts.models import Estimate, Machine, ProjectInfo, Results, RunResult
from typebench.contracts.taxonomy import FailurePhase, Scenario, ThreadMode
from typebench.present import loop
from typebench.present.work import project_of, work_notes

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
_PHASES = {
    FailurePhase.INSTALL: "while being installed",
    FailurePhase.PROBE: "in its first, untimed run (the probe phase)",
    FailurePhase.TIMING: "in a measured run (the timing phase)",
    FailurePhase.MEMORY: "in a run for memory (the memory phase)",
}
# Control characters and direction overrides, which could rewrite what a reader sees.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def by_version(run: RunResult) -> tuple[str, Version, str]:
    """Checkers go in alphabetical order, which favours none, and 1.9 goes before 1.10."""
    try:
        return run.tool, Version(run.tool_version), run.label
    except InvalidVersion:
        return run.tool, Version("0"), run.label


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


def milliseconds(estimate: Estimate | None, gap: str = " ") -> str:
    if estimate is None:
        return NOTHING
    return with_interval(estimate, " ms", lambda value: significant(1000 * value), gap)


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
    return f"{run.result_class} {_PHASES[run.failure_phase or FailurePhase.PROBE]}"


def culprit(run: RunResult) -> str:
    """Whose failure this is."""
    return run.project if run.project_is_at_fault else run.label


def row(run: RunResult, gap: str = " ") -> list[str]:
    """The cells under its comparison's columns. `gap` separates an estimate from its interval."""
    cells = [run.label, standing(run)]
    if (timing := run.timing) is None:
        return cells + [NOTHING] * (len(COLUMNS) - len(cells))
    memory = mebibytes(run.memory.peak_bytes) if run.memory else NOTHING
    if run.scenario is Scenario.LOOP:
        times = (timing.wall_s, loop.importer_s(run), loop.definition_s(run))
        return [*cells, loop.route(run), *(milliseconds(time, gap) for time in times), memory]
    return [
        *cells,
        with_interval(timing.wall_s, " s", gap=gap),
        ratio(run, gap),
        seconds(timing.cpu_s),
        memory,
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
    def project_info(self) -> ProjectInfo | None:
        return project_of(self.runs)

    @property
    def as_configured(self) -> bool:
        return any(run.project_info.as_configured for run in self.runs if run.project_info)

    @property
    def conditions(self) -> str:
        configured = ", as configured" if self.as_configured else ""
        return f"{SCENARIOS[self.first.scenario]}, {cores(self.runs)}{configured}"

    @property
    def title(self) -> str:
        return f"{self.first.project}: {self.conditions}"

    @property
    def lines(self) -> int:
        return max((run.project_info.lines for run in self.runs if run.project_info), default=0)

    @property
    def is_loop(self) -> bool:
        return self.first.scenario is Scenario.LOOP

    @property
    def columns(self) -> Sequence[str]:
        return loop.COLUMNS if self.is_loop else COLUMNS

    @property
    def legend(self) -> list[str]:
        return [loop.LEGEND] if self.is_loop else []

    @property
    def failures(self) -> list[RunResult]:
        """A fault of the project's is listed once, and not for every checker."""
        return list({culprit(run): run for run in self.runs if run.failed}.values())

    @property
    def notes(self) -> list[str]:
        timed = [run for run in self.runs if run.timing]
        notes: list[str] = []
        if timed:
            rounds = max(len(run.samples) for run in timed)
            notes.append(
                f"Geometric means of {rounds} shuffled rounds, with 95% intervals."
                if rounds > 1
                else "One round gives no interval, so nothing can be told apart."
            )
            fewer = [f"{r.label} ran {len(r.samples)}" for r in timed if len(r.samples) < rounds]
            if fewer:
                notes.append(f"Of those rounds, {listed(fewer)}.")
        if methods := sorted({run.memory.method for run in timed if run.memory}):
            when = "size after the edits" if self.is_loop else "peak"
            notes.append(f"Memory is the process tree's {when} ({', '.join(methods)}).")
        if ties := [
            f"{run.label} and {other}"
            for run in timed
            for other in [later.label for later in timed[timed.index(run) + 1 :]]
            if other in run.tied_with
        ]:
            notes.append(f"Tied: {'; '.join(ties)}.")
        notes += work_notes(self.runs)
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
    groups: dict[object, list[RunResult]] = {}
    for run in results.runs:
        groups.setdefault((run.project, run.thread_mode, run.scenario), []).append(run)
    return [Comparison(sorted(runs, key=by_version)) for runs in groups.values()]


def unmeasured(results: Results) -> list[str]:
    """Planned projects that the file has nothing on."""
    present = {run.project for run in results.runs}
    return [project.name for project in results.plan.projects if project.name not in present]
