"""Finds the first slower release of a checker, or commit of a project, with the gate."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import GateResult
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.reports import BisectResult, BisectStep
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.storage import require_replaceable, save, sole_writer, unfinished_path
from typebench.contracts.taxonomy import Verdict
from typebench.provision.checkers import parse_spec
from typebench.provision.history import commits_between, releases_between
from typebench.suite.gate import REVISION_PREFIX, GateSettings, ab


def _releases(good: str, bad: str, progress: Progress) -> tuple[str, list[str]]:
    if any(text.startswith(REVISION_PREFIX) for text in (good, bad)):
        raise TypebenchError("To bisect commits, name the checker with --tool.")
    old, new = parse_spec(good), parse_spec(bad)
    if old.file or new.file or (old.tool, old.arguments) != (new.tool, new.arguments):
        raise TypebenchError(
            "Give two releases of one checker, with the same arguments, as ty==1.0.0 and ty==1.5.0."
        )
    if Version(old.version) >= Version(new.version):
        raise TypebenchError(f"{good} is not older than {bad}. Give the older one as --good.")
    between = releases_between(old.tool, old.version, new.version, progress)
    return str(old), [str(replace(new, version=version)) for version in (*between, new.version)]


def _commits(project: ProjectSpec, good: str, bad: str) -> tuple[str, list[str]]:
    if not project.path:
        raise TypebenchError("To bisect commits, PROJECT must be a folder in a git repository.")
    old, new = (text.removeprefix(REVISION_PREFIX) for text in (good, bad))
    first, *later = commits_between(Path(project.path), old, new or "HEAD")
    # `git:` alone is the working tree, which follows HEAD.
    candidates = [REVISION_PREFIX + commit for commit in (*later, *([] if new else [""]))]
    if not candidates:
        raise TypebenchError(f"{good} and {bad} are the same commit. Give an older --good.")
    return REVISION_PREFIX + first, candidates


def step_for(candidate: str, gate: GateResult) -> BisectStep:
    """Only a verdict counts as good. A step that could not tell is skipped."""
    if gate.verdict is Verdict.SLOWER:
        return BisectStep(candidate=candidate, outcome="slower", gate=gate)
    if gate.verdict in (Verdict.SAME, Verdict.FASTER):
        return BisectStep(candidate=candidate, outcome="good", gate=gate)
    reason = "its count of instructions is unstable" if gate.unstable else "inconclusive"
    for side, run in (("it", gate.candidate), ("the good side", gate.baseline)):
        if run.failed:
            reason = f"{side} could not run: {run.error_detail}"
    return BisectStep(candidate=candidate, outcome="skipped", reason=reason, gate=gate)


def search(
    result: BisectResult, test: Callable[[str], BisectStep], checkpoint: Callable[[], None]
) -> None:
    """Narrows `result.suspects`. A skipped candidate stays one until a later one is good."""
    span = result.candidates
    untested = span[-1:]
    while untested:
        candidate = min(untested, key=lambda name: abs(span.index(name) - (len(span) - 2) / 2))
        step = test(candidate)
        result.steps.append(step)
        if step.outcome == "slower":
            result.suspects = span[: span.index(candidate) + 1]
        elif step.outcome == "good":
            result.suspects = span[span.index(candidate) + 1 :]
        span = result.suspects
        tested = {step.candidate for step in result.steps}
        untested = [name for name in span if name not in tested]
        result.complete = not untested
        checkpoint()


def bisect(
    project: ProjectSpec,
    good: str,
    bad: str,
    *,
    tool: str | None = None,
    settings: GateSettings | None = None,
    output: Path | None = None,
    progress: Progress = SILENT,
) -> BisectResult:
    """Search two releases of a checker or, with `tool`, two `git:` revisions of the project.

    Every step is a gate against `good`, and is saved to `output`. The result's `first_slower` is
    None if `bad` is not shown to be slower, or if skipped steps leave several `suspects`.

        bisect(locate("click"), "ty==1.0.0", "ty==1.5.0").first_slower
    """
    settings = (settings or GateSettings()).model_copy(update={"memory": False})
    baseline, candidates = _commits(project, good, bad) if tool else _releases(good, bad, progress)
    result = BisectResult(project=project, tool=tool, good=baseline, candidates=candidates)

    def test(candidate: str) -> BisectStep:
        remaining = len(result.suspects or candidates)
        progress.note(f"Testing {candidate}; {remaining} could be the first")
        try:
            gate = ab(project, baseline, candidate, tool=tool, settings=settings, progress=progress)
        except TypebenchError as error:
            # Both ends must run. A commit between them may lack the sources or a dependency.
            if not result.steps:
                raise
            return BisectStep(candidate=candidate, outcome="skipped", reason=str(error))
        return step_for(candidate, gate)

    if output is None:
        search(result, test, lambda: None)
        return result
    with sole_writer(output):
        require_replaceable(output)
        unfinished = unfinished_path(output)
        search(result, test, lambda: save(result, unfinished))
        unfinished.replace(output)
    return result
