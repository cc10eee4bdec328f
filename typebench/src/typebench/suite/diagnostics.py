"""Every checker's full list of diagnostics on one project."""

from collections.abc import Sequence

from typebench.adapters import ADAPTERS
from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.reports import CheckerDiagnostics, DiagnosticsResult
from typebench.contracts.runconfig import ProjectSpec, Settings
from typebench.contracts.taxonomy import FailurePhase, ResultClass, Scenario, ThreadMode
from typebench.corpus.projects import prepare
from typebench.engine.collector import (
    Entrant,
    blank_result,
    conditions_for,
    contenders,
    record_failure,
)
from typebench.provision.checkers import CheckerSpec, install, parse_spec
from typebench.suite.listing import list_messages
from typebench.suite.runner import describe_choice, labels_for


def _in_use(text: str, wanted: set[CheckerSpec]) -> CheckerSpec:
    """A bare name means the one version of that checker that was asked for, if there is one."""
    named = [spec for spec in wanted if spec.tool == text.strip().lower()]
    return named[0] if len(named) == 1 else parse_spec(text)


def diagnostics(
    project: ProjectSpec,
    tools: Sequence[str] = (),
    *,
    current: str | None = None,
    settings: Settings | None = None,
    progress: Progress = SILENT,
) -> DiagnosticsResult:
    """List what each of `tools` reports, by default all, once it has proved its work.

    `current` is the checker in use. By default it is the one that the project configures, if
    there is just one. Of `settings`, only the timeout applies.

        for checker in diagnostics(locate("click"), ["ty"], current="mypy").checkers:
            print(checker.run.label, checker.messages[:3])
    """
    conditions = conditions_for(settings or Settings(), ThreadMode.ALL_CORES, Scenario.COLD)
    wanted = {parse_spec(text) for text in tools or ADAPTERS}
    prepared = prepare(project, progress)
    progress.note(describe_choice(project.name, prepared.info))
    configured = set(prepared.info.configurations)
    if "pyright" in configured:
        configured.discard("basedpyright")  # It reads pyright's settings too.
    if current is None and len(configured) == 1:
        (current,) = configured
    in_use = _in_use(current, wanted) if current else None
    specs = sorted(wanted | ({in_use} if in_use else set()), key=str)

    checkers: list[CheckerDiagnostics] = []
    for spec, label in zip(specs, labels_for(specs), strict=True):
        run = blank_result(spec.tool, spec.version, str(spec), project.name, conditions)
        run.label = label
        checkers.append(checker := CheckerDiagnostics(run=run, messages=[]))
        try:
            adapter = install(spec, progress)
        except (TypebenchError, OSError) as error:
            record_failure(run, ResultClass.FAILED_ENV, FailurePhase.INSTALL, str(error))
            continue
        with contenders([Entrant(adapter, prepared, run)], conditions) as (contender,):
            progress.step(f"{label}: proof of work")
            contender.probe()
            progress.step(f"{label}: diagnostics")
            checker.messages = [item.message for item in list_messages(contender).found]
        if run.project_is_at_fault:
            raise TypebenchError(run.error_detail)
        run.complete = True
    label = checkers[specs.index(in_use)].run.label if in_use else None
    return DiagnosticsResult(project=project, current=label, checkers=checkers)
