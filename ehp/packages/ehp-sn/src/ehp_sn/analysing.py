"""Analyses read an evaluation's stored arrays. They never run a model."""

from typing import Any

from ehp_sn.artifacts import Artifact
from ehp_sn.configuration import Overrides, group, resolve
from ehp_sn.definitions import Analysis
from ehp_sn.errors import require
from ehp_sn.figures.pipeline import render_figure
from ehp_sn.figures.sinks import StagedArtifactSink
from ehp_sn.figures.spec import FigureSpec
from ehp_sn.figures.telemetry import FigureTelemetrySnapshot
from ehp_sn.planning import Plan
from ehp_sn.sources import definition_code, framework_code
from ehp_sn.staging import Stage, commit
from ehp_sn.workspace import ArtifactLike, PathLike, WorkspaceLike, as_workspace, request_layers


def _may_fit(spec: FigureSpec, analysis: Analysis) -> bool:
    roles = spec.contract.roles.values()
    return all(r.kind == "analysis" and r.definition in (None, analysis.ref) for r in roles)


def plan_analysis(
    analysis: str,
    *,
    evaluation: ArtifactLike,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Plan:
    workspace = as_workspace(workspace)
    definition = workspace.registry.get(Analysis, analysis)
    source = workspace.open(evaluation, "evaluation")
    missing = ", ".join(name for name in definition.needs if name not in source.array_names)
    message = f"{definition.ref} needs {missing}, which {source} did not record."
    require(not missing, message, "incompatible_input")
    schema = group("Analyze", {"analysis": definition.settings})
    request, sources = resolve(schema, request_layers(config, overrides, {}))
    settings = request.model_dump()
    # An analysis holds its own figures, so their code is part of it.
    figures = [spec for spec in workspace.registry.all(FigureSpec) if _may_fit(spec, definition)]
    code = definition_code(definition, *figures) | framework_code("figures/*.py")
    inputs = {"settings": settings["analysis"], "evaluation": source.fingerprint, "modules": code}
    details = {"settings": settings, "sources": sources, "related": {"evaluation": source.ref}}
    return workspace.plan("analysis", definition.ref, inputs, output, **details)


def analyze(analysis: str, *, workspace: WorkspaceLike = ".", **request: Any) -> Artifact:
    """Analyse, or reuse an equal analysis. Takes the arguments of `plan_analysis`."""
    workspace = as_workspace(workspace)
    plan = plan_analysis(analysis, workspace=workspace, **request)
    definition = workspace.registry.get(Analysis, plan.definition)
    source = workspace.open(plan.related["evaluation"])

    def fill(stage: Stage) -> None:
        arrays = {name: source.array(name) for name in source.array_names}
        settings = definition.settings(**plan.inputs["settings"])
        summary, derived = definition.compute(settings, arrays, source.attributes)
        origin = {"experiment": source.definition, "regime": source.attributes["regime"]}
        stage.attributes = origin | {"summary": summary}
        stage.write_json("tables/summary.json", summary)
        stage.write_arrays("derived", derived)
        named = {f"derived/{name}": array for name, array in derived.items()}
        staged = FigureTelemetrySnapshot.of(plan.definition, stage.attributes, named, "analysis")
        for spec in workspace.registry.all(FigureSpec):
            if spec.contract.fits(staged):
                StagedArtifactSink(stage).deliver(render_figure(spec, staged))

    return commit(plan, fill)
