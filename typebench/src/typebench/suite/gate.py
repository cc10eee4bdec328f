"""The regression gate: pairs of runs in random order, until the answer is clear."""

import random
import time
from collections.abc import Callable
from functools import partial

from pydantic import Field

from typebench.adapters.base import Adapter
from typebench.contracts.config import Project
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
from typebench.corpus.projects import prepare
from typebench.engine.collector import (
    Contender,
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
    budget: float = Field(default=300, gt=0)
    margin: float = Field(default=0.05, gt=0, le=1)
    memory: bool = True
    fail_inconclusive: bool = False
    scenario: Scenario = Scenario.COLD
    # None means all cores.
    cores: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=900, gt=0, le=7 * 24 * 3600)
    seed: int = Field(default_factory=lambda: random.randrange(2**31))


def _side(text: str, project: ProjectSpec, tool: str | None) -> tuple[CheckerSpec, ProjectSpec]:
    if not text.startswith(REVISION_PREFIX):
        if tool:
            raise TypebenchError(
                f"--tool is for comparing revisions. Write {REVISION_PREFIX}{text}, or drop --tool."
            )
        return parse_spec(text), project
    if not tool:
        raise TypebenchError("To compare revisions, name the checker with --tool.")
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


def _measure(
    field: list[Contender], settings: GateSettings, progress: Progress
) -> tuple[Finding, Finding]:
    """The findings on time and on memory. Both are undecided if a side fails."""
    coin = random.Random(settings.seed)
    start = time.monotonic()

    def pair(act: Callable[[Contender], None]) -> bool:
        # A fresh toss for each pair is what makes the test valid under drift.
        for contender in coin.sample(field, 2):
            act(contender)
        return not any(contender.result.failed for contender in field)

    def until_clear(
        what: str,
        act: Callable[[Contender], None],
        values: Callable[[RunResult], list[float]],
        decide: Callable[[list[float]], Finding],
        seconds: float,
    ) -> Finding:
        finding = _UNDECIDED
        while finding.verdict is Verdict.INCONCLUSIVE and finding.pairs < MAX_RUNS:
            if (elapsed := time.monotonic() - start) >= seconds:
                break
            progress.step(f"{what}: pair {finding.pairs + 1}, {elapsed:.0f} of {seconds:g} s")
            if not pair(act):
                break
            finding = decide(_ratios(*(values(contender.result) for contender in field)))
        return finding

    progress.step("proof of work")
    if not pair(Contender.probe) or not pair(lambda c: c.warm_up(Timer.LAUNCHER)):
        return _UNDECIDED, _UNDECIDED
    start = time.monotonic()
    decide = partial(sequential.decide, margin=settings.margin)
    memory = until_clear(
        "memory",
        Contender.weigh,
        _bytes,
        partial(decide, names=(Verdict.SMALLER, Verdict.LARGER)),
        settings.budget * MEMORY_SHARE_OF_BUDGET * settings.memory,
    )
    speed = _UNDECIDED
    if not any(contender.result.failed for contender in field):
        speed = until_clear(
            "time", lambda c: c.time(Timer.LAUNCHER), _seconds, decide, settings.budget
        )
    if any(contender.result.failed for contender in field):
        return _UNDECIDED, _UNDECIDED
    return speed, memory


def ab(
    project: ProjectSpec,
    baseline: str,
    candidate: str,
    *,
    tool: str | None = None,
    settings: GateSettings | None = None,
    progress: Progress = SILENT,
) -> GateResult:
    """Compare two checkers on one project or, with `tool`, two `git:` revisions of it."""
    settings = settings or GateSettings()
    conditions = conditions_for(
        Settings(cores=settings.cores or 1, timeout=settings.timeout),
        ThreadMode.PINNED if settings.cores else ThreadMode.ALL_CORES,
        settings.scenario,
    )
    sides = [_side(text, project, tool) for text in (baseline, candidate)]
    prepared: dict[str | None, Project] = {}
    entries: list[tuple[Adapter, Project, RunResult]] = []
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
        entries.append((adapter, prepared[spec.commit], result))

    speed = memory = _UNDECIDED
    if len(entries) == len(sides):
        with contenders(entries, conditions) as field:
            speed, memory = _measure(field, settings, progress)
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
        budget_s=settings.budget,
        seed=settings.seed,
        baseline=results[0],
        candidate=results[1],
    )
