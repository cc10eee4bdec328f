"""Runs a plan: every project, thread mode and scenario, saving after every round."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import product
from pathlib import Path

from typebench.adapters.base import Adapter
from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import ProjectInfo, Results, RunResult
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.runconfig import Plan, ProjectSpec
from typebench.contracts.storage import (
    load_results,
    require_replaceable,
    save,
    sole_writer,
    unfinished_path,
)
from typebench.contracts.taxonomy import FailurePhase, ResultClass
from typebench.contracts.work import Project
from typebench.corpus.projects import check_exists, prepare
from typebench.engine.calibration import calibrate
from typebench.engine.collector import (
    Entrant,
    blank_result,
    collect,
    conditions_for,
    contenders,
    record_failure,
)
from typebench.engine.machine import describe_machine
from typebench.engine.trials.base import Conditions
from typebench.provision.checkers import CheckerSpec, install, label_for, parse_spec
from typebench.provision.environments import cache_dir
from typebench.provision.resolver import name_of
from typebench.stats.ranking import rank
from typebench.suite.plans import load_plan, projects_in, with_versions

_SOURCES_SHOWN = 8


def describe_choice(name: str, info: ProjectInfo) -> str:
    sources = ", ".join(info.sources[:_SOURCES_SHOWN])
    if len(info.sources) > _SOURCES_SHOWN:
        sources += f" and {len(info.sources) - _SOURCES_SHOWN} more"
    return "\n  ".join(
        [
            f"{name} ({info.origin})",
            f"Sources: {sources} (files: {info.files:,}, lines: {info.lines:,})",
            f"Environment: {info.environment} (packages: {len(info.packages)})",
            f"Target: Python {info.python_version} on {info.platform}",
            *info.notes,
        ]
    )


def labels_for(specs: Sequence[CheckerSpec]) -> list[str]:
    """`ty 1.5.0`, with the path added where two builds share a version."""
    plain = [label_for(spec.tool, spec.version, str(spec)) for spec in specs]
    counts = Counter(plain)
    return [
        f"{label} ({spec.file})" if counts[label] > 1 and spec.file else label
        for label, spec in zip(plain, specs, strict=True)
    ]


@dataclass
class Runner:
    results: Results
    output: Path | None
    progress: Progress
    # A suite records a project that cannot be set up and moves on. A comparison stops.
    is_suite: bool
    # Runs whose installed versions and sources are to be reproduced.
    to_reproduce: Sequence[RunResult] = ()

    def __post_init__(self) -> None:
        self._specs = [parse_spec(text) for text in self.results.plan.tools]
        self._adapters: dict[CheckerSpec, Adapter | TypebenchError] = {}

    def run(self) -> Results:
        plan = self.results.plan
        projects = projects_in(plan, self.results.shard)
        cells = [
            conditions_for(plan, mode, scenario)
            for mode, scenario in product(plan.thread_modes, plan.scenarios)
        ]
        for spec in projects:
            check_exists(spec)
        self.results.complete = False
        for number, spec in enumerate(projects, 1):
            if len(projects) > 1:
                self.progress.note(f"Project {number} of {len(projects)}")
            self._run_project(spec, cells)
        self.results.complete = not any(run.was_never_set_up for run in self.results.runs)
        self._save()
        return self.results

    def _save(self) -> None:
        if self.output:
            save(self.results, self.output)

    def _records(self, spec: ProjectSpec, cell: Conditions) -> list[RunResult]:
        return [
            run
            for run in self.results.runs
            if (run.project, run.scenario, run.thread_mode)
            == (spec.name, cell.scenario, cell.thread_mode)
        ]

    def _prepare(self, spec: ProjectSpec) -> Project | TypebenchError:
        # Where the project was at fault nothing was measured, and it may have been mended since.
        begun = [
            run
            for run in self.results.runs
            if run.project == spec.name and run.project_info and not run.project_is_at_fault
        ]
        # Format version 1 chose the Python and the packages by other rules than today's.
        to_match = [*self.to_reproduce, *(run for run in begun if run.schema_version == 1)]
        earlier = [run.project_info for run in to_match if run.project == spec.name]
        recorded = next((info for info in earlier if info), None)
        if recorded:
            spec = spec.model_copy(update={"python_version": recorded.python_version})
        try:
            project = prepare(spec, self.progress, recorded.packages if recorded else None)
        except (TypebenchError, OSError) as error:
            if begun or not self.is_suite:
                raise
            self.progress.note(str(error))
            return TypebenchError(error)
        for info in (recorded, *(run.project_info for run in begun)):
            if info and _work_in(info) != _work_in(project.info):
                raise TypebenchError(
                    f"The sources or packages of {spec.name} have changed since they were "
                    "measured. Restore them, or start a new measurement with another --output."
                )
        machines = {run.environment.machine_id for run in begun} - {describe_machine().machine_id}
        if machines and not all(run.complete for run in begun):
            raise TypebenchError(
                f"{spec.name} was begun on another machine, and seconds from two machines cannot "
                "be mixed. Finish it there, or start again with another --output."
            )
        self.progress.note(describe_choice(spec.name, project.info))
        return project

    def _install(self, spec: CheckerSpec) -> Adapter | TypebenchError:
        if spec not in self._adapters:
            pins = next(
                (run.tool_packages for run in self.to_reproduce if run.spec == str(spec)), ()
            )
            try:
                self._adapters[spec] = install(spec, self.progress, pins)
            except (TypebenchError, OSError) as error:
                self._adapters[spec] = TypebenchError(error)
        return self._adapters[spec]

    def _run_project(self, spec: ProjectSpec, cells: list[Conditions]) -> None:
        project = self._prepare(spec)
        adapters = [self._install(checker) for checker in self._specs]
        calibration = cache(calibrate) if self.is_suite else list[float]
        for cell in cells:
            records = self._records(spec, cell)
            _require_unchanged(records, adapters)
            if not records or _deserves_another_try(records, adapters):
                records = self._start_afresh(spec, cell, calibration())
            if not all(record.complete for record in records):
                self._measure(project, adapters, records, cell)

    def _start_afresh(
        self, spec: ProjectSpec, cell: Conditions, calibration_s: list[float]
    ) -> list[RunResult]:
        records: list[RunResult] = []
        for checker, label in zip(self._specs, labels_for(self._specs), strict=True):
            record = blank_result(checker.tool, checker.version, str(checker), spec.name, cell)
            record.label = label
            record.calibration_s = calibration_s
            records.append(record)
        earlier = self._records(spec, cell)
        start = self.results.runs.index(earlier[0]) if earlier else len(self.results.runs)
        self.results.runs[start : start + len(earlier)] = records
        return records

    def _measure(
        self,
        project: Project | TypebenchError,
        adapters: list[Adapter | TypebenchError],
        records: list[RunResult],
        cell: Conditions,
    ) -> None:
        entrants: list[Entrant] = []
        for adapter, record in zip(adapters, records, strict=True):
            if record.complete:
                continue
            if isinstance(project, TypebenchError):
                record_failure(record, ResultClass.FAILED_ENV, FailurePhase.PROJECT, str(project))
            elif isinstance(adapter, TypebenchError):
                record_failure(record, ResultClass.FAILED_ENV, FailurePhase.INSTALL, str(adapter))
            else:
                entrants.append(Entrant(adapter, project, record))
        try:
            with contenders(entrants, cell) as field:
                collect(field, self.results.plan, self.progress, self._save)
        finally:
            rank(records)
            self._save()


def _work_in(info: ProjectInfo) -> tuple[str, str, list[str]]:
    """What must not change. Format version 1 listed a release among its own packages."""
    packages = [pin for pin in info.packages if name_of(pin) != name_of(info.origin)]
    return info.digest, info.python_version, packages


def _require_unchanged(records: list[RunResult], adapters: list[Adapter | TypebenchError]) -> None:
    for record, adapter in zip(records, adapters, strict=False):
        if not record.tool_packages:
            continue
        if isinstance(adapter, TypebenchError):
            raise adapter
        if record.tool_packages != list(adapter.installation.packages):
            raise TypebenchError(
                f"{record.label} has changed since this suite began. Restore it, or "
                "start again with another --output."
            )


def _deserves_another_try(
    records: list[RunResult], adapters: list[Adapter | TypebenchError]
) -> bool:
    """A checker that installs at last must share its rounds with the others, so all run again."""
    return any(
        record.was_never_set_up and isinstance(adapter, Adapter)
        for record, adapter in zip(records, adapters, strict=True)
    )


def default_output() -> Path:
    """In the cache, because the working folder may be the user's project."""
    folder = cache_dir() / "results"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.json"


def compare(plan: Plan, output: Path | None = None, progress: Progress = SILENT) -> Results:
    """Measure afresh, saving after every round.

    Results already in `output` are replaced only by a measurement that ends with something timed.
    Until then the new ones are at `unfinished_path(output)`. Raises TypebenchError if a project
    cannot be set up.

        results = compare(Plan(projects=[locate("click")], tools=["ty", "zuban"], runs=3))
    """
    results = Results(plan=with_versions(plan))
    if output is None:
        return Runner(results, None, progress, is_suite=False).run()
    with sole_writer(output):
        require_replaceable(output)
        unfinished = unfinished_path(output)
        Runner(results, unfinished, progress, is_suite=False).run()
        if unfinished != output and any(run.timing for run in results.runs):
            save(results, output)
            unfinished.unlink()
    return results


def run_suite(
    plan: Plan,
    output: Path,
    shard: tuple[int, int] | None = None,
    progress: Progress = SILENT,
    to_reproduce: Sequence[RunResult] = (),
) -> Results:
    """Measure `plan`, or its shard `(i, n)`, carrying on from `output` if it exists.

    Unlike `compare`, it records a project that cannot be set up and goes on. `to_reproduce` holds
    earlier runs whose installed versions are to be used again.

        results = run_suite(load_plan(Path("suite.toml")), Path("results.json"))
    """
    results = Results(plan=with_versions(plan), shard=shard)
    with sole_writer(output):
        if output.exists():
            earlier = load_results(output)
            if (earlier.plan, earlier.shard) != (results.plan, shard):
                raise TypebenchError(
                    f"{output} holds a different suite or shard. Pick another --output."
                )
            results.runs = earlier.runs
            progress.note(f"{'Verifying' if earlier.complete else 'Resuming'} {output}")
        return Runner(results, output, progress, is_suite=True, to_reproduce=to_reproduce).run()


def run_file(
    file: Path, output: Path, shard: tuple[int, int] | None = None, progress: Progress = SILENT
) -> Results:
    """Run a suite file, or measure again what a results file (.json) holds."""
    if file.suffix.lower() != ".json":
        return run_suite(load_plan(file), output, shard, progress)
    earlier = load_results(file)
    if file.resolve() == output.resolve() and earlier.complete:
        raise TypebenchError(f"{file} is the measurement to repeat. Pick another --output.")
    return run_suite(earlier.plan, output, shard or earlier.shard, progress, earlier.runs)
