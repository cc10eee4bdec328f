"""The regression gate: pairs of runs in random order, until the answer is clear."""

import random
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pydantic import Field

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import (
    DiagnosticChange,
    Finding,
    GateResult,
    Instructions,
    RunResult,
)
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.record import Record
from typebench.contracts.runconfig import MAX_RUNS, ProjectSpec, Settings
from typebench.contracts.taxonomy import (
    FailurePhase,
    InstructionCounter,
    Metric,
    ResultClass,
    Scenario,
    ThreadMode,
    Timer,
    Verdict,
)
from typebench.contracts.work import Project
from typebench.corpus.projects import prepare
from typebench.engine.collector import (
    Contender,
    Entrant,
    blank_result,
    conditions_for,
    contenders,
    record_failure,
    tune_alike,
)
from typebench.engine.trials.command import CommandTrial
from typebench.engine.trials.instructions import available_counter, count_instructions
from typebench.provision.checkers import CheckerSpec, install, parse_spec
from typebench.stats import counts, sequential
from typebench.suite.listing import list_messages, what_changed
from typebench.suite.runner import describe_choice

REVISION_PREFIX = "git:"
MEMORY_SHARE_OF_BUDGET = 0.25
DEFAULT_MARGINS = {Metric.TIME: 0.05, Metric.INSTRUCTIONS: 0.005}
_LONGEST_DEFAULT_BUDGET_S = 1800.0
_MEMORY_VERDICTS = (Verdict.SMALLER, Verdict.LARGER)
_UNDECIDED = sequential.decide([], margin=0)


class GateSettings(Record):
    # None means default_budget().
    budget: float | None = Field(default=None, gt=0)
    metric: Metric = Metric.TIME
    margin: float = Field(
        default_factory=lambda fields: DEFAULT_MARGINS[fields["metric"]], gt=0, le=1
    )
    memory: bool = True
    fail_inconclusive: bool = False
    scenario: Scenario = Scenario.COLD
    # None means all cores for time, and one for instructions, since waiting threads spin.
    cores: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=900, gt=0, le=7 * 24 * 3600)
    seed: int = Field(default_factory=lambda: random.randrange(2**31))


def default_budget(pair_s: float) -> float:
    """Room for 150 pairs, within 5 to 30 minutes. Most comparisons stop long before."""
    return float(min(max(300, round(150 * pair_s)), _LONGEST_DEFAULT_BUDGET_S))


def _side(text: str, project: ProjectSpec, tool: str | None) -> tuple[CheckerSpec, ProjectSpec]:
    if not tool:
        if text.startswith(REVISION_PREFIX):
            raise TypebenchError("To compare revisions, name the checker with --tool.")
        return parse_spec(text), project
    if not project.path:
        raise TypebenchError("To compare revisions, PROJECT must be a folder in a git repository.")
    revision = text.removeprefix(REVISION_PREFIX)
    return parse_spec(tool), project.model_copy(update={"commit": revision or None})


def _decide_by_pairs(
    baseline: list[float],
    candidate: list[float],
    margin: float,
    names: tuple[Verdict, Verdict] = (Verdict.FASTER, Verdict.SLOWER),
) -> Finding:
    ratios = [new / old for old, new in zip(baseline, candidate, strict=False)]
    return sequential.decide(ratios, margin, names)


def _seconds(result: RunResult) -> list[float]:
    return [sample.wall_s for sample in result.samples]


def _bytes(result: RunResult) -> list[float]:
    return list(map(float, result.memory.samples)) if result.memory else []


def _instructions(result: RunResult) -> list[float]:
    return list(map(float, result.instructions.samples)) if result.instructions else []


def _count(contender: Contender, counter: InstructionCounter) -> None:
    trial, result = contender.trial, contender.result
    assert isinstance(trial, CommandTrial)
    seen = contender.attempt(FailurePhase.TIMING, partial(count_instructions, trial, counter))
    if seen and seen.instructions:
        result.instructions = result.instructions or Instructions(counter=counter, samples=[])
        result.instructions.samples.append(seen.instructions)
        result.result_class = seen.result_class
        result.diagnostics = seen.diagnostics


def _counter_for(settings: GateSettings) -> InstructionCounter | None:
    if settings.metric is Metric.TIME:
        return None
    if settings.scenario.uses_server:
        raise TypebenchError("Instructions are counted for the command line. Pick cold or edit.")
    if counter := available_counter():
        return counter
    raise TypebenchError(
        "This machine offers no hardware counter. Install valgrind, or use --metric time."
    )


class _Pairs:
    """Runs the two sides in pairs. After either fails, nothing more is run."""

    def __init__(self, field: list[Contender], seed: int, progress: Progress) -> None:
        self._field, self._coin, self._progress = field, random.Random(seed), progress
        self._spent_s = 0.0

    @property
    def failed(self) -> bool:
        return any(contender.result.failed for contender in self._field)

    def run(self, act: Callable[[Contender], None]) -> float:
        """Returns the seconds that the pair took."""
        start = time.monotonic()
        if not self.failed:
            # A fresh toss for each pair is what makes the test valid under drift.
            for contender in self._coin.sample(self._field, 2):
                act(contender)
        return time.monotonic() - start

    def until_clear(
        self,
        what: str,
        act: Callable[[Contender], None],
        values: Callable[[RunResult], list[float]],
        decide: Callable[[list[float], list[float]], Finding],
        budget_s: float,
        is_hopeless: Callable[[list[float], list[float]], bool] = lambda _old, _new: False,
    ) -> Finding:
        """The budget includes what earlier calls spent."""
        finding = _UNDECIDED
        while finding.verdict is Verdict.INCONCLUSIVE and finding.pairs < MAX_RUNS:
            if self.failed or self._spent_s >= budget_s:
                break
            spent = f"{self._spent_s:.0f} of at most {budget_s:g} s"
            self._progress.step(f"{what}: pair {finding.pairs + 1}, {spent}")
            self._spent_s += self.run(act)
            baseline, candidate = (values(contender.result) for contender in self._field)
            finding = decide(baseline, candidate)
            if self.failed or is_hopeless(baseline, candidate):
                break
        return finding


class _Findings(NamedTuple):
    budget_s: float
    speed: Finding = _UNDECIDED
    memory: Finding = _UNDECIDED
    diagnostics: DiagnosticChange | None = None


def _require_as_much_work(baseline: Contender, candidate: Contender) -> None:
    """The user's settings excuse skipped work, but only as much as they cause in the baseline."""
    old, new = baseline.result.proof, candidate.result.proof
    tasks = {
        (id(side.trial.project), side.result.tool, side.trial.adapter.installation.arguments)
        for side in (baseline, candidate)
    }
    if not (len(tasks) == 1 and old and new and new.skipped):
        return
    if new.reported + new.unreachable < old.reported + old.unreachable:
        reason = "; ".join(new.skipped)
        record_failure(candidate.result, ResultClass.FAILED_ENV, FailurePhase.PROOF, reason)


def _measure(
    field: list[Contender],
    settings: GateSettings,
    counter: InstructionCounter | None,
    progress: Progress,
) -> _Findings:
    """Nothing is found if a side fails."""
    pairs = _Pairs(field, settings.seed, progress)
    margin = settings.margin
    progress.step("proof of work")
    pairs.run(Contender.probe)
    _require_as_much_work(*field)
    if not (counter or pairs.failed):
        tune_alike(*field)
    pair_s = pairs.run(lambda contender: contender.warm_up(Timer.LAUNCHER))
    progress.step("diagnostics")
    listings = [list_messages(contender) for contender in field if not pairs.failed]
    budget = settings.budget or (_LONGEST_DEFAULT_BUDGET_S if counter else default_budget(pair_s))
    memory = pairs.until_clear(
        "memory",
        Contender.measure_memory,
        _bytes,
        partial(_decide_by_pairs, margin=_memory_margin(settings), names=_MEMORY_VERDICTS),
        budget * MEMORY_SHARE_OF_BUDGET if settings.memory else 0,
    )
    if counter:
        speed = pairs.until_clear(
            "instructions",
            partial(_count, counter=counter),
            _instructions,
            partial(counts.decide, margin=margin),
            budget,
            lambda old, new: len(new) >= counts.LOOKS[-1] or counts.is_unstable(old, new, margin),
        )
    else:
        decide = partial(_decide_by_pairs, margin=margin)
        speed = pairs.until_clear(
            "time", lambda c: c.time(Timer.LAUNCHER), _seconds, decide, budget
        )
    if pairs.failed:
        return _Findings(budget)
    return _Findings(budget, speed, memory, what_changed(*listings))


def _memory_margin(settings: GateSettings) -> float:
    """Memory is as noisy under either metric, so a margin meant for instructions is too fine."""
    if settings.metric is Metric.TIME:
        return settings.margin
    return max(settings.margin, DEFAULT_MARGINS[Metric.TIME])


def ab(
    project: ProjectSpec,
    baseline: str,
    candidate: str,
    *,
    tool: str | None = None,
    settings: GateSettings | None = None,
    progress: Progress = SILENT,
) -> GateResult:
    """Compare two checkers on one project or, with `tool`, two `git:` revisions of it.

    The result's `passed` is false if the candidate is slower or larger, if either side fails,
    or if instructions are too unstable to judge by.

        ab(locate("."), "git:main", "git:", tool="ty", settings=GateSettings(budget=60))
    """
    settings = settings or GateSettings()
    counter = _counter_for(settings)
    conditions = conditions_for(
        Settings(cores=settings.cores or 1, timeout=settings.timeout),
        ThreadMode.PINNED if settings.cores or counter else ThreadMode.ALL_CORES,
        settings.scenario,
    )
    sides = [_side(text, project, tool) for text in (baseline, candidate)]
    prepared: dict[str | None, Project] = {}
    entrants: list[Entrant] = []
    results: list[RunResult] = []
    for text, (checker, spec) in zip((baseline, candidate), sides, strict=True):
        if spec.commit not in prepared:
            prepared[spec.commit] = prepare(spec, progress)
            progress.note(describe_choice(spec.name, prepared[spec.commit].info))
        result = blank_result(checker.tool, checker.version, str(checker), spec.name, conditions)
        if tool or checker.file:
            result.label += f" ({checker.file.name if checker.file and not tool else text})"
        results.append(result)
        try:
            adapter = install(checker, progress)
        except (TypebenchError, OSError) as error:
            record_failure(result, ResultClass.FAILED_ENV, FailurePhase.INSTALL, str(error))
            continue
        if not adapter.offers(settings.scenario):
            raise TypebenchError(
                f"{adapter.name} does not offer {settings.scenario}. Pick another."
            )
        entrants.append(Entrant(adapter, prepared[spec.commit], result))

    found = _Findings(settings.budget or default_budget(0))
    if len(entrants) == len(sides):
        with contenders(entrants, conditions) as field:
            found = _measure(field, settings, counter, progress)
            for contender in field:
                contender.summarise(Timer.LAUNCHER)
                contender.result.complete = True

    verdicts = {found.speed.verdict}
    if settings.memory:
        verdicts.add(found.memory.verdict)
    old, new = map(_instructions, results)
    was_counted = counter is not None and found.speed.interval is not None
    unstable = was_counted and counts.is_unstable(old, new, settings.margin)
    failing = {Verdict.SLOWER, Verdict.LARGER}
    if settings.fail_inconclusive:
        failing.add(Verdict.INCONCLUSIVE)
    return GateResult(
        **found.speed.model_dump(),
        passed=not (verdicts & failing or unstable or any(result.failed for result in results)),
        memory=found.memory,
        project=project,
        margin=settings.margin,
        confidence=sequential.CONFIDENCE,
        budget_s=found.budget_s,
        seed=settings.seed,
        baseline=results[0],
        candidate=results[1],
        metric=settings.metric,
        noise=counts.noise(old, new) if was_counted else None,
        unstable=unstable,
        diagnostics=found.diagnostics,
    )
