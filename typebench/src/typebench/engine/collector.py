"""Runs checkers in shuffled rounds and records every outcome in a RunResult."""

import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from typebench.adapters.base import Adapter
from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import Memory, ProjectInfo, RunResult, Sample, Timing, Tuning
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.runconfig import Settings
from typebench.contracts.scratch import scratch_folder
from typebench.contracts.taxonomy import FailurePhase, ResultClass, Scenario, ThreadMode, Timer
from typebench.contracts.work import Interpreter, Project
from typebench.engine.machine import describe_machine
from typebench.engine.processes import busy_seconds, usable_cpus
from typebench.engine.trials.base import Conditions, Observation, Trial
from typebench.engine.trials.command import CommandTrial
from typebench.engine.trials.editor import EditorTrial
from typebench.engine.trials.loop import LoopTrial
from typebench.engine.trials.tuning import race_settings
from typebench.provision.checkers import label_for
from typebench.stats.intervals import geometric_mean
from typebench.stats.ranking import rank

# The fewest that give an interval.
_FEWEST_ROUNDS = 2
_TRIALS: dict[Scenario, type[Trial]] = {
    Scenario.LSP_START: EditorTrial,
    Scenario.LSP_EDIT: EditorTrial,
    Scenario.LOOP: LoopTrial,
}


def run_timing(trial: Trial, timer: Timer) -> Observation:
    return trial.time(timer)


def conditions_for(settings: Settings, thread_mode: ThreadMode, scenario: Scenario) -> Conditions:
    """Raises if this machine cannot measure as asked."""
    if settings.timer is Timer.HYPERFINE and scenario.uses_server:
        raise TypebenchError("hyperfine cannot time a language server. Use the default timer.")
    if settings.timer is Timer.HYPERFINE and not shutil.which("hyperfine"):
        raise TypebenchError("hyperfine is not installed. Install it, or use the default timer.")
    cpus = usable_cpus()
    if thread_mode is ThreadMode.ALL_CORES:
        return Conditions(scenario, len(cpus), (), settings.timeout)
    if settings.cores > len(cpus):
        raise TypebenchError(f"Cannot pin {settings.cores} cores. Ask for {len(cpus)} or fewer.")
    # The first core tends to take the interrupts.
    return Conditions(scenario, settings.cores, cpus[-settings.cores :], settings.timeout)


def blank_result(
    tool: str, version: str, spec: str, project: str, conditions: Conditions
) -> RunResult:
    return RunResult(
        tool=tool,
        tool_version=version,
        spec=spec,
        label=label_for(tool, version, spec),
        project=project,
        scenario=conditions.scenario,
        thread_mode=conditions.thread_mode,
        cores=conditions.cores,
        started=datetime.now(UTC).replace(microsecond=0),
        environment=describe_machine(),
    )


def record_failure(
    result: RunResult, result_class: ResultClass, phase: FailurePhase, detail: str | None
) -> None:
    """Samples taken before the failure stay, but nothing is summarised from them."""
    result.result_class = result_class
    result.failure_phase = phase
    result.error_detail = detail
    result.timing = result.ratio = result.ratio_to = result.rank = None
    result.tied_with.clear()
    result.complete = True


class Entrant(NamedTuple):
    """A checker, the project that it is to check, and the record to fill."""

    adapter: Adapter
    project: Project
    result: RunResult


@dataclass
class Contender:
    """A trial and its record. Once the record is complete, further calls run nothing."""

    trial: Trial
    result: RunResult

    def has_spent(self, budget_s: float | None) -> bool:
        samples = self.result.samples
        spent_s = sum(sample.wall_s for sample in samples)
        return budget_s is not None and len(samples) >= _FEWEST_ROUNDS and spent_s >= budget_s

    def probe(self) -> None:
        seen = self.attempt(FailurePhase.PROBE, self.trial.probe)
        if seen is None:
            return
        result = self.result
        result.real_exit_code = seen.exit_code
        result.files = seen.files
        result.proof = seen.proof
        if seen.proof and (cause := seen.proof.broken_environment):
            record_failure(result, ResultClass.FAILED_ENV, FailurePhase.PROJECT, cause)
        elif seen.proof and seen.proof.problems:
            reason = "; ".join(seen.proof.problems)
            record_failure(result, ResultClass.FAILED_ENV, FailurePhase.PROOF, reason)
        elif self.trial.conditions.cpus:
            result.pinned_cpus = list(seen.pinned_cpus) if seen.pinned_cpus else None
            result.thread_cap = "hard" if seen.pinned_cpus else "soft"

    def tune(self) -> None:
        """Give the checker the better of its stock and parallel settings."""
        if self.trial.offers_workers() and not self.result.complete:
            found = race_settings(self.trial)
            if isinstance(found, Observation):
                self.attempt(FailurePhase.TIMING, lambda: found)
            else:
                self.adopt(found)

    def adopt(self, tuning: Tuning | None) -> None:
        """Use this choice. Workers could lose work, so with them the proof is run again."""
        if tuning and self.trial.offers_workers():
            self.result.tuning = tuning
            self.trial.use_workers(tuning.chosen == "parallel")
            self.result.command = _portable_command(self.trial)
            if self.trial.config.workers:
                self.probe()

    def warm_up(self, timer: Timer) -> None:
        self.attempt(FailurePhase.TIMING, partial(run_timing, self.trial, timer))

    def time(self, timer: Timer) -> None:
        seen = self.attempt(FailurePhase.TIMING, partial(run_timing, self.trial, timer))
        if seen is None:
            return
        result = self.result
        result.samples.append(
            Sample(
                round=len(result.samples),
                wall_s=seen.wall_s,
                cpu_s=seen.cpu_s,
                result_class=seen.result_class,
                diagnostics=seen.diagnostics,
                importer_s=seen.importer_s,
                definition_s=seen.definition_s,
            )
        )
        result.result_class = seen.result_class
        result.real_exit_code = seen.exit_code
        result.diagnostics = seen.diagnostics
        result.delivery = seen.delivery
        result.route = seen.route
        if seen.route:
            result.command = _portable_command(self.trial)
        if result.pinned_cpus and not seen.pinned_cpus:
            result.pinned_cpus, result.thread_cap = None, "soft"
        elif result.pinned_cpus and seen.pinned_cpus:
            # A resumed suite may be given other cores.
            result.pinned_cpus = sorted({*result.pinned_cpus, *seen.pinned_cpus})

    def measure_memory(self) -> None:
        seen = self.attempt(FailurePhase.MEMORY, self.trial.measure_memory)
        if seen and seen.peak:
            samples = [*(self.result.memory.samples if self.result.memory else ()), seen.peak.bytes]
            peak = int(statistics.median(samples))
            self.result.memory = Memory(method=seen.peak.method, peak_bytes=peak, samples=samples)

    def summarise(self, timer: Timer) -> None:
        result, info = self.result, self.trial.project.info
        if result.failed or not result.samples:
            return
        wall_s = geometric_mean([sample.wall_s for sample in result.samples])
        cpu_s = [sample.cpu_s for sample in result.samples if sample.cpu_s is not None]
        skipped = result.proof and result.proof.skipped
        is_cold = result.scenario is Scenario.COLD
        read_just_these_lines = is_cold and result.files == info.files and not skipped
        result.timing = Timing(
            timer=timer,
            wall_s=wall_s,
            cpu_s=statistics.median(cpu_s) if cpu_s else None,
            lines_per_s=info.lines / wall_s.value if read_just_these_lines else None,
        )

    def attempt(self, phase: FailurePhase, run: Callable[[], Observation]) -> Observation | None:
        """What `run` saw, or None once its failure is recorded."""
        if self.result.complete:
            return None
        try:
            seen = run()
        except subprocess.CalledProcessError as error:
            seen = Observation(ResultClass.FAILED_CRASH, detail=str(error.stderr or error))
        except (TypebenchError, OSError, ValueError, SyntaxError) as error:
            seen = Observation(
                ResultClass.FAILED_ENV, detail=f"typebench could not run it: {error}"
            )
        if not seen.result_class.failed:
            return seen
        if seen.exit_code is not None:
            self.result.real_exit_code = seen.exit_code
        record_failure(self.result, seen.result_class, phase, seen.detail)
        return None


@contextmanager
def contenders(entrants: Sequence[Entrant], conditions: Conditions) -> Generator[list[Contender]]:
    """Each gets its own copy of its project, under a path of the same length."""
    kind = _TRIALS.get(conditions.scenario, CommandTrial)
    with scratch_folder() as scratch:
        field: list[Contender] = []
        for index, (adapter, project, result) in enumerate(entrants):
            trial = kind(adapter, project, conditions, scratch / f"{index:02}")
            result.project_info = project.info
            result.tool_packages = list(adapter.installation.packages)
            if adapter.offers(conditions.scenario):
                trial.use_workers(_began_with_workers(result) and trial.offers_workers())
                result.command = _portable_command(trial)
                result.variables = adapter.variables(trial.config)
                result.config_files = {
                    name: _portable(text, trial)
                    for name, text in adapter.config_files(trial.config).items()
                }
            else:
                result.offered, result.complete = False, True
            field.append(Contender(trial, result))
        yield field


def _began_with_workers(result: RunResult) -> bool:
    """For a resumed suite. Format version 1 gave workers to every checker that had them."""
    return result.tuning.chosen == "parallel" if result.tuning else bool(result.samples)


def _portable_command(trial: Trial) -> list[str]:
    return [_portable(word, trial) for word in trial.command()]


def _portable(word: str, trial: Trial) -> str:
    word = word.replace(str(trial.config.python), "$PYTHON").replace(str(trial.scratch), "$SCRATCH")
    prefix = trial.adapter.installation.prefix
    return word.replace(str(prefix), "$CHECKER") if prefix.is_absolute() else word


def _share_broken_environment(field: Sequence[Contender]) -> None:
    """It is everyone's, or the checkers that notice missing imports would be punished for it."""
    proofs = [contender.result.proof for contender in field if contender.result.proof]
    found = [proof.broken_environment for proof in proofs if proof.broken_environment]
    for contender in field:
        if found and not contender.result.complete:
            record_failure(contender.result, ResultClass.FAILED_ENV, FailurePhase.PROJECT, found[0])


def tune_alike(baseline: Contender, candidate: Contender) -> None:
    """Two builds of one checker share a choice, since a near tie could fall either way for each."""
    baseline.tune()
    if baseline.result.tuning and baseline.result.tool == candidate.result.tool:
        candidate.adopt(baseline.result.tuning)
    else:
        candidate.tune()


@contextmanager
def _recording_contention(field: Sequence[Contender]) -> Generator[None]:
    """The CPU time that the cores spent meanwhile, less that of the checkers and our own."""
    field = [contender for contender in field if not contender.result.complete]
    cpus = (field and field[0].trial.conditions.cpus) or usable_cpus()
    earlier = [len(contender.result.samples) for contender in field]
    start, busy_before_s = time.monotonic(), busy_seconds(cpus) - time.process_time()
    yield
    elapsed_s = time.monotonic() - start
    checkers_s = [
        sample.cpu_s
        for contender, count in zip(field, earlier, strict=True)
        for sample in contender.result.samples[count:]
    ]
    # The kernel counts in hundredths of a second, and a language server's CPU time is not known.
    if elapsed_s < 1 or None in checkers_s or any(c.result.failed for c in field):
        return
    others_s = busy_seconds(cpus) - time.process_time() - busy_before_s
    others_s -= sum(filter(None, checkers_s))
    for contender in field:
        contender.result.contention = round(max(0, others_s) / elapsed_s / len(cpus), 2)


def collect(
    field: Sequence[Contender],
    settings: Settings,
    progress: Progress = SILENT,
    checkpoint: Callable[[], None] = lambda: None,
) -> None:
    """Prove, warm up, time and measure memory. Records that hold samples carry on from them."""
    active = [contender for contender in field if not contender.result.complete]

    def within_budget() -> list[Contender]:
        return [each for each in active if not each.has_spent(settings.checker_budget)]

    # Pairs are only fair within one sitting, so a round that was cut short is run again.
    rounds_done = min((len(each.result.samples) for each in within_budget()), default=settings.runs)
    for contender in active:
        del contender.result.samples[rounds_done:]

    def each(label: str, act: Callable[[Contender], None], among: list[Contender]) -> None:
        order = [contender for contender in among if not contender.result.complete]
        random.Random(f"{settings.seed} {label}").shuffle(order)
        for contender in order:
            result = contender.result
            progress.step(f"{result.project}, {result.scenario}: {label}, {result.label}")
            act(contender)
            if result.failed:
                progress.note(f"{result.label}: {result.result_class} in {result.failure_phase}")
        checkpoint()

    def memory_runs_done(contender: Contender) -> int:
        return len(contender.result.memory.samples) if contender.result.memory else 0

    try:
        each("proof of work", Contender.probe, [c for c in active if c.result.proof is None])
        _share_broken_environment(field)
        untuned = [c for c in active if not (c.result.tuning or c.result.samples)]
        each("stock or parallel setting", Contender.tune, untuned)
        for number in range(settings.warmup if rounds_done < settings.runs else 0):
            each(f"warm-up {number + 1}", lambda c: c.warm_up(settings.timer), within_budget())
        with _recording_contention(active):
            for number in range(rounds_done, settings.runs):
                label = f"round {number + 1} of {settings.runs}"
                each(label, lambda c: c.time(settings.timer), within_budget())
        for number in range(settings.memory_runs):
            taking_part = active if number < _FEWEST_ROUNDS else within_budget()
            due = [contender for contender in taking_part if memory_runs_done(contender) <= number]
            each(f"memory {number + 1} of {settings.memory_runs}", Contender.measure_memory, due)
        for contender in active:
            contender.result.complete = True
    finally:
        for contender in active:
            contender.summarise(settings.timer)


def _placeholder_project() -> Project:
    """For the stub, which reads no sources."""
    version = f"3.{sys.version_info.minor}"
    info = ProjectInfo(
        origin="placeholder",
        sources=["empty.py"],
        files=1,
        lines=0,
        digest="",
        python_version=version,
        platform=sys.platform,
        environment="none",
        packages=[],
    )
    return Project(info, {"empty.py": b""}, Interpreter(Path(sys.executable), version, ()))


def run_single(
    adapter: Adapter,
    project: str,
    thread_mode: ThreadMode,
    warmup: int,
    runs: int,
    timeout: float,
    *,
    prepared: Project | None = None,
    scenario: Scenario = Scenario.COLD,
    memory_runs: int = 1,
    cores: int = 1,
    timer: Timer = Timer.LAUNCHER,
    progress: Progress = SILENT,
) -> RunResult:
    """Measure one checker on `prepared`, recording it under the name `project`.

    `cores` applies to the pinned mode. A failure of the checker's is in the result.

    >>> from typebench import StubAdapter
    >>> result = run_single(StubAdapter(exit_code=2), "demo", ThreadMode.ALL_CORES, 0, 1, 60)
    >>> print(result.result_class)
    failed{crash}
    """
    if prepared is None and adapter.reads_sources:
        raise TypebenchError(f"{adapter.name} needs sources. Pass prepared=prepare(...).")
    settings = Settings(
        warmup=warmup, runs=runs, timeout=timeout, memory_runs=memory_runs, cores=cores, timer=timer
    )
    conditions = conditions_for(settings, thread_mode, scenario)
    installation = adapter.installation
    result = blank_result(
        adapter.name, installation.version, installation.spec, project, conditions
    )
    entrant = Entrant(adapter, prepared or _placeholder_project(), result)
    with contenders([entrant], conditions) as field:
        collect(field, settings, progress)
    rank([result])
    return result
