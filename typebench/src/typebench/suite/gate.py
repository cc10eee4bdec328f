"""The regression gate: pairs of runs in random order, until the answer is clear."""

import random
import time
from collections.abc import Callable
from functools import partial

from pydantic import Field

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import Finding, GateResult, RunResult
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.record import Record
from typebench.contracts.runconfig import MAX_RUNS, ProjectSpec, Settings
from typebench.contracts.taxonomy import (
    FailurePhase,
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
)
from typebench.provision.checkers import CheckerSpec, install, parse_spec
from typebench.stats import sequential
from typebench.suite.runner import describe_choice

REVISION_PREFIX = "git:"
MEMORY_SHARE_OF_BUDGET = 0.25
_UNDECIDED = sequential.decide([], margin=0)


class GateSettings(Record):
    # None means default_budget().
    budget: float | None = Field(default=None, gt=0)
    margin: float = Field(default=0.05, gt=0, le=1)
    memory: bool = True
    fail_inconclusive: bool = False
    scenario: Scenario = Scenario.COLD
    # None means all cores.
    cores: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=900, gt=0, le=7 * 24 * 3600)
    seed: int = Field(default_factory=lambda: random.randrange(2**31))


def default_budget(pair_s: float) -> float:
    """Room for 150 pairs, within 5 to 30 minutes. Most comparisons stop long before."""
    return float(min(max(300, round(150 * pair_s)), 1800))


def _side(text: str, project: ProjectSpec, tool: str | None) -> tuple[CheckerSpec, ProjectSpec]:
    if not tool:
        if text.startswith(REVISION_PREFIX):
            raise TypebenchError("To compare revisions, name the checker with --tool.")
        return parse_spec(text), project
    if not project.path:
        raise TypebenchError("To compare revisions, PROJECT must be a folder in a git repository.")
    revision = text.removeprefix(REVISION_PREFIX)
    return parse_spec(tool), project.model_copy(update={"commit": revision or None})


def _ratios(baseline: list[float], candidate: list[float]) -> list[float]:
    return [new / old for old, new in zip(baseline, candidate, strict=False)]


def _seconds(result: RunResult) -> list[float]:
    return [sample.wall_s for sample in result.samples]


def _bytes(result: RunResult) -> list[float]:
    return list(map(float, result.memory.samples)) if result.memory else []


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
        decide: Callable[[list[float]], Finding],
        budget_s: float,
    ) -> Finding:
        """The budget includes what earlier calls spent."""
        finding = _UNDECIDED
        while finding.verdict is Verdict.INCONCLUSIVE and finding.pairs < MAX_RUNS:
            if self.failed or self._spent_s >= budget_s:
                break
            spent = f"{self._spent_s:.0f} of at most {budget_s:g} s"
            self._progress.step(f"{what}: pair {finding.pairs + 1}, {spent}")
            self._spent_s += self.run(act)
            finding = decide(_ratios(*(values(contender.result) for contender in self._field)))
        return finding


def _measure(
    field: list[Contender], settings: GateSettings, progress: Progress
) -> tuple[Finding, Finding, float]:
    """The findings on time and memory, both undecided if a side fails, and the budget."""
    pairs = _Pairs(field, settings.seed, progress)
    progress.step("proof of work")
    pairs.run(Contender.probe)
    pair_s = pairs.run(lambda contender: contender.warm_up(Timer.LAUNCHER))
    budget = settings.budget or default_budget(pair_s)
    decide = partial(sequential.decide, margin=settings.margin)
    memory = pairs.until_clear(
        "memory",
        Contender.measure_memory,
        _bytes,
        partial(decide, names=(Verdict.SMALLER, Verdict.LARGER)),
        budget * MEMORY_SHARE_OF_BUDGET if settings.memory else 0,
    )
    speed = pairs.until_clear("time", lambda c: c.time(Timer.LAUNCHER), _seconds, decide, budget)
    return (_UNDECIDED, _UNDECIDED, budget) if pairs.failed else (speed, memory, budget)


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

    The result's `passed` is false if the candidate is slower or larger, or if either side fails.

        ab(locate("."), "git:main", "git:", tool="ty", settings=GateSettings(budget=60))
    """
    settings = settings or GateSettings()
    conditions = conditions_for(
        Settings(cores=settings.cores or 1, timeout=settings.timeout),
        ThreadMode.PINNED if settings.cores else ThreadMode.ALL_CORES,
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
        except TypebenchError as error:
            record_failure(result, ResultClass.FAILED_ENV, FailurePhase.INSTALL, str(error))
            continue
        if not adapter.offers(settings.scenario):
            raise TypebenchError(
                f"{adapter.name} does not offer {settings.scenario}. Pick another."
            )
        entrants.append(Entrant(adapter, prepared[spec.commit], result))

    speed, memory, budget = _UNDECIDED, _UNDECIDED, settings.budget or default_budget(0)
    if len(entrants) == len(sides):
        with contenders(entrants, conditions) as field:
            speed, memory, budget = _measure(field, settings, progress)
            for contender in field:
                contender.summarise(Timer.LAUNCHER)
                contender.result.complete = True

    verdicts = {speed.verdict, memory.verdict} if settings.memory else {speed.verdict}
    failing = {Verdict.SLOWER, Verdict.LARGER}
    if settings.fail_inconclusive:
        failing.add(Verdict.INCONCLUSIVE)
    return GateResult(
        **speed.model_dump(),
        passed=not (verdicts & failing or any(result.failed for result in results)),
        memory=memory,
        project=project,
        margin=settings.margin,
        confidence=sequential.CONFIDENCE,
        budget_s=budget,
        seed=settings.seed,
        baseline=results[0],
        candidate=results[1],
    )
