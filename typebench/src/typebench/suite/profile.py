"""Where one checker's time goes, found by taking parts of the project away."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

from pydantic import Field

from typebench.adapters.base import Adapter
from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.record import Record
from typebench.contracts.reports import Cost, ProfileResult
from typebench.contracts.runconfig import MAX_RUNS, ProjectSpec, Settings
from typebench.contracts.scratch import scratch_folder
from typebench.contracts.taxonomy import FailurePhase, Scenario, ThreadMode, Timer
from typebench.contracts.work import Project
from typebench.corpus.projects import prepare
from typebench.engine.collector import (
    Entrant,
    blank_result,
    conditions_for,
    contenders,
    record_failure,
)
from typebench.engine.trials import ablation
from typebench.engine.trials.base import Conditions, Observation
from typebench.engine.trials.command import CommandTrial
from typebench.provision.checkers import install, parse_spec
from typebench.stats.intervals import half_width
from typebench.suite.runner import describe_choice

# Of files, and of packages.
_MOST_NAMED = 5
_SEARCH_ROUNDS = 2


class ProfileSettings(Record):
    # Rounds for the figures, which are measured afresh once the search has chosen what to name.
    runs: int = Field(default=6, ge=2, le=MAX_RUNS)
    # Seconds for the search.
    budget: float = Field(default=300, gt=0)
    # The search passes over whatever costs less than this share of the run.
    threshold: float = Field(default=0.05, gt=0, lt=1)
    timeout: float = Field(default=900, gt=0, le=7 * 24 * 3600)
    seed: int = 0


class _RunFailed(Exception):
    def __init__(self, seen: Observation) -> None:
        self.seen = seen


def cpu_seconds(adapter: Adapter, conditions: Conditions, project: Project) -> float:
    """Of one verified cold run. Other work on the machine disturbs them less than wall time."""
    with scratch_folder() as scratch:
        seen = CommandTrial(adapter, project, conditions, scratch).time(Timer.LAUNCHER)
    if seen.result_class.failed:
        raise _RunFailed(seen)
    return seen.cpu_s or 0.0


class _Profiler:
    def __init__(
        self,
        measure: Callable[[Project], float],
        project: Project,
        settings: ProfileSettings,
        progress: Progress,
    ) -> None:
        self._measure = measure
        self._whole = ablation.overlaid(project)
        self._settings = settings
        self._progress = progress
        self._order = random.Random(settings.seed)
        self._dependencies = ablation.dependencies_of(project)

    def _without_files(self, paths: Sequence[str]) -> Project:
        return ablation.without_files(self._whole, paths)

    def _without_packages(self, names: Sequence[str]) -> Project:
        return ablation.without_dependencies(self._whole, [self._dependencies[n] for n in names])

    def _rounds(self, label: str, variants: list[Project], count: int) -> list[list[float]]:
        """Each variant's times, from rounds in shuffled order."""
        times: list[list[float]] = [[] for _ in variants]
        for number in range(count):
            self._progress.step(f"{label}: round {number + 1} of {count}")
            for index in self._order.sample(range(len(variants)), len(variants)):
                times[index].append(self._measure(variants[index]))
        return times

    def _search(
        self,
        kind: str,
        names: list[str],
        without: Callable[[Sequence[str]], Project],
        deadline: float,
        gaps: list[str],
    ) -> list[str]:
        """Halves each group whose removal saves enough, following the costlier half first."""
        pending = [(1.0, names)] if names else []
        found: list[tuple[float, str]] = []
        while pending:
            share, group = pending.pop()
            if len(group) == 1:
                found.append((share, group[0]))
                continue
            if time.monotonic() > deadline:
                gaps.append(f"The budget ended before {_span(group, kind)}. Raise --budget.")
                continue
            halves = [group[: len(group) // 2], group[len(group) // 2 :]]
            variants = [self._whole, *map(without, halves)]
            try:
                times = self._rounds(f"Searching {_span(group, kind)}", variants, _SEARCH_ROUNDS)
            except _RunFailed as failure:
                cause = failure.seen.result_class
                gaps.append(f"The checker ended in {cause} without some of {_span(group, kind)}.")
                continue
            # Noise only ever adds time.
            whole_s, *remaining_s = map(min, times)
            shares = [1 - seconds / whole_s for seconds in remaining_s]
            costly = sorted(zip(shares, halves, strict=True))
            pending += [entry for entry in costly if entry[0] >= self._settings.threshold]
        return [name for _, name in sorted(found, reverse=True)[:_MOST_NAMED]]

    def fill(self, result: ProfileResult) -> None:
        start, budget = time.monotonic(), self._settings.budget
        installed = list(self._dependencies)
        sources = sorted(self._whole.files)
        packages = self._search(
            "packages", installed, self._without_packages, start + budget / 2, result.gaps
        )
        files = self._search("files", sources, self._without_files, start + budget, result.gaps)

        variants = [self._whole, ablation.with_one_line(self._whole)]
        if installed:
            variants.append(self._without_packages(installed))
        variants += [self._without_packages([name]) for name in packages]
        variants += [self._without_files([path]) for path in files]
        times = iter(self._rounds("Measuring", variants, self._settings.runs))
        whole, start_up = next(times), next(times)
        alone = next(times) if installed else whole
        nothing = [0.0] * len(whole)
        result.total = _cost("Whole run", whole, nothing)
        result.parts = [
            _cost("Start-up", start_up, nothing),
            _cost("Dependencies", whole, alone),
            _cost("The project", alone, start_up),
        ]
        result.packages = _certain([_cost(name, whole, next(times)) for name in packages])
        origins = [self._whole.origins.get(path, path) for path in files]
        result.files = _certain([_cost(path, whole, next(times)) for path in origins])


def _span(group: list[str], kind: str) -> str:
    return f"{len(group)} {kind}, from {group[0]} to {group[-1]}"


def _cost(name: str, with_it: list[float], without_it: list[float]) -> Cost:
    differences = [a - b for a, b in zip(with_it, without_it, strict=True)]
    mean, spread = statistics.fmean(differences), half_width(differences)
    return Cost(name=name, cpu_s=mean, interval=(mean - spread, mean + spread))


def _certain(costs: list[Cost]) -> list[Cost]:
    return sorted((cost for cost in costs if cost.interval[0] > 0), key=lambda cost: -cost.cpu_s)


def profile(
    project: ProjectSpec,
    tool: str,
    *,
    settings: ProfileSettings | None = None,
    progress: Progress = SILENT,
) -> ProfileResult:
    """Split a cold run on one core into its parts, and name the costliest files and packages.

    A failure of the checker's is in the result's `run`.

        print(profile(locate("httpx"), "zuban").packages[0].name)
    """
    settings = settings or ProfileSettings()
    if project.as_configured:
        raise TypebenchError("A profile takes files away, so it cannot run as configured.")
    conditions = conditions_for(
        Settings(timeout=settings.timeout), ThreadMode.PINNED, Scenario.COLD
    )
    checker = parse_spec(tool)
    prepared = prepare(project, progress)
    progress.note(describe_choice(project.name, prepared.info))
    adapter = install(checker, progress)
    run = blank_result(checker.tool, checker.version, str(checker), project.name, conditions)
    result = ProfileResult(project=project, run=run, rounds=settings.runs)
    with contenders([Entrant(adapter, prepared, run)], conditions) as (contender,):
        progress.step("proof of work")
        contender.probe()
    if run.failed:
        return result
    try:
        measure = partial(cpu_seconds, adapter, conditions)
        _Profiler(measure, prepared, settings, progress).fill(result)
    except _RunFailed as failure:
        detail = f"With part of the project taken away: {failure.seen.detail}"
        record_failure(run, failure.seen.result_class, FailurePhase.TIMING, detail)
    run.complete = True
    return result
