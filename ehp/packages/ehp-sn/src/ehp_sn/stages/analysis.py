"""Analyses read an evaluation's stored arrays. They never run a model."""

from ehp_sn.core.settings import Overrides, group, resolve
from ehp_sn.definitions import Analysis
from ehp_sn.errors import require
from ehp_sn.figures.pipeline import render_figure
from ehp_sn.figures.sinks import StagedArtifactSink
from ehp_sn.figures.snapshot import FigureSnapshot
from ehp_sn.figures.spec import FigureSpec
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.commit import Stage, commit
from ehp_sn.store.plan import Plan
from ehp_sn.workspace.code_digests import definition_code, framework_code
from ehp_sn.workspace.workspace import (
    ArtifactLike,
    PathLike,
    WorkspaceLike,
    as_workspace,
    request_layers,
)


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
    """What `analyze` would do with these arguments. Writes nothing."""
    workspace = as_workspace(workspace)
    definition = workspace.registry.get(Analysis, analysis)
    source = workspace.open(evaluation, "evaluation")
    missing = ", ".join(name for name in definition.needs if name not in source.array_names)
    message = f"{definition.ref} needs {missing}, which {source} did not record."
    require(not missing, message, "incompatible_input")
    schema = group("Analyze", {"analysis": definition.settings})
    request = resolve(schema, request_layers(config, overrides, {}))
    settings = request.settings.model_dump()
    # An analysis holds its own figures, so their code is part of it.
    figures = [spec for spec in workspace.registry.all(FigureSpec) if _may_fit(spec, definition)]
    code = definition_code(definition, *figures) | framework_code("figures/*.py")
    inputs = {"settings": settings["analysis"], "evaluation": source.fingerprint, "modules": code}
    related = {"evaluation": source.ref}
    return workspace.plan("analysis", definition.ref, inputs, output, request, related)


def analyze(
    analysis: str,
    *,
    evaluation: ArtifactLike,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    """Analyse an evaluation's stored arrays, or reuse an equal analysis.

    analyze("spatial-tuning", evaluation=scored).attributes["summary"]["grid_cells"]
    """
    workspace = as_workspace(workspace)
    plan = plan_analysis(
        analysis,
        evaluation=evaluation,
        config=config,
        overrides=overrides,
        output=output,
        workspace=workspace,
    )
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
        staged = FigureSnapshot.of(plan.definition, stage.attributes, named, "analysis")
        for spec in workspace.registry.all(FigureSpec):
            if spec.contract.fits(staged):
                StagedArtifactSink(stage).deliver(render_figure(spec, staged))

    return commit(plan, fill)
