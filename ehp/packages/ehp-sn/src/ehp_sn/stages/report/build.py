"""A report packages existing results as one self-contained HTML file. It runs no model."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ehp_sn.core.digests import digest, file_digest
from ehp_sn.definitions import Glossary
from ehp_sn.errors import require
from ehp_sn.figures import FigureSpec
from ehp_sn.figures.sinks import export_file
from ehp_sn.stages.report.commands import step_commands, was_split_to_fit
from ehp_sn.stages.report.page import TEMPLATES, render_page
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.commit import Stage, commit
from ehp_sn.store.plan import Plan
from ehp_sn.workspace.code_digests import (
    CodeDigests,
    definition_code,
    file_code,
    framework_code,
    imported_code,
)
from ehp_sn.workspace.experiment import find_experiments, resolve_experiment
from ehp_sn.workspace.workspace import (
    ArtifactLike,
    PathLike,
    Workspace,
    WorkspaceLike,
    as_workspace,
)

REPORT = "report.html"


def _presentation(results: Iterable[Artifact], workspace: Workspace) -> CodeDigests:
    """The code that draws a report, and the prose that it prints."""
    code = definition_code(*workspace.registry.all(FigureSpec))
    code |= framework_code("stages/report/*.py", "figures/*.py")
    code |= {file.name: file_digest(file) for file in sorted(TEMPLATES.iterdir())}
    code |= {glossary.ref: digest(repr(glossary)) for glossary in workspace.registry.all(Glossary)}
    for ref in {source.definition for source in results} & find_experiments(workspace).keys():
        experiment = resolve_experiment(ref, workspace=workspace)
        file = experiment.file
        described = (file, *file.regimes.values(), *file.controls.values())
        descriptions = [each.description for each in described]
        code[ref] = digest([descriptions, experiment.departures, file.caveats])
        if (figures := experiment.folder / "figures.py").exists():
            code |= {f"{ref} figures": file_code(figures), **imported_code(figures)}
    return code


def plan_report(
    inputs: Iterable[ArtifactLike],
    *,
    commands: Sequence[str] = (),
    titles: Mapping[str, str] | None = None,
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Plan:
    """What `build_report` would do with these arguments. Writes nothing."""
    workspace = as_workspace(workspace)
    results: dict[str, Artifact] = {}
    for ref in inputs:
        source = workspace.open(ref, "evaluation", "analysis")
        needed = [workspace.input_of(source, "evaluation")] if source.kind == "analysis" else []
        results |= {artifact.fingerprint: artifact for artifact in (*needed, source)}
    require(results, "A report needs an evaluation. Give --input REF.", "usage")
    refs = {str(index): source.ref for index, source in enumerate(results.values())}
    runs = (
        workspace.input_of(each, "run") for each in results.values() if each.kind == "evaluation"
    )
    if any(map(was_split_to_fit, runs)):
        commands = ()  # Only the steps can name each run's split.
    shown = {
        "sources": list(results),
        "commands": list(commands) or step_commands(results.values(), workspace),
        "titles": dict(titles or {}),
        "modules": _presentation(results.values(), workspace),
    }
    return workspace.plan("report", "report", shown, output, related=refs)


def build_report(
    inputs: Iterable[ArtifactLike],
    *,
    commands: Sequence[str] = (),
    titles: Mapping[str, str] | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    """Package evaluations and analyses as one page. An analysis brings its evaluation along.

    `commands` are printed as the way to make them again; by default there is one for each step.
    `titles` names sections, such as controls or a sweep's rows, by the fingerprint of their run.
    The page's opening sentences are in the result's `attributes["findings"]`.

        build_report([scored, analysis]).path("report.html")
    """
    workspace = as_workspace(workspace)
    plan = plan_report(inputs, commands=commands, titles=titles, output=output, workspace=workspace)

    def fill(stage: Stage) -> None:
        results = [workspace.open(ref) for ref in plan.related.values()]
        page = render_page(results, plan.inputs["commands"], plan.inputs["titles"], workspace)
        stage.path(REPORT, semantic=False).write_text(page.html, "utf-8")
        stage.attributes = {"findings": page.findings}

    return commit(plan, fill, overwrite=overwrite)


def export_report(
    report: ArtifactLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    workspace: WorkspaceLike = ".",
) -> Path:
    """Copy a report's page to `output`, and return that path.

    export_report(report, "results.html")
    """
    path = Path(output).expanduser().resolve()
    message = f"{path} exists. Choose another --output, or add --overwrite."
    require(overwrite or not path.exists(), message, "destination_conflict")
    export_file(path, as_workspace(workspace).open(report, "report").path(REPORT).read_bytes())
    return path
