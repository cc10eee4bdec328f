"""The whole chain, reusing whatever exists: for one experiment, or several to compare."""

from collections.abc import Sequence
from typing import Any

from ehp_sn.analysing import analyze
from ehp_sn.artifacts import Artifact
from ehp_sn.configuration import Tree, flatten
from ehp_sn.errors import require
from ehp_sn.evaluating import evaluate
from ehp_sn.experiments import TRAINING_CORPUS, Experiment, resolve_experiment
from ehp_sn.inspecting import summarise
from ehp_sn.planning import Plan
from ehp_sn.progress import console
from ehp_sn.recipes import workflow_command
from ehp_sn.reporting import REPORT, baseline_rows, build_report, score_rows, warnings_of
from ehp_sn.runs import checkpoint_reference
from ehp_sn.training import train, validate_training
from ehp_sn.training_plans import plan_training
from ehp_sn.workspace import WorkspaceLike


def _score(
    run: Artifact, regime: str, corpus: str | None, plan: Plan, workspace: WorkspaceLike
) -> Artifact:
    runtime = flatten(plan.settings["request"]["runtime"], "request.runtime.")
    return evaluate(
        checkpoint=run, regime=regime, corpus=corpus, overrides=runtime, workspace=workspace
    )


def _trained(experiment: str, workspace: WorkspaceLike, request: Tree) -> tuple[Artifact, Plan]:
    """A reused run may have been requested with other regimes, so the plan decides them."""
    run = train(experiment, reuse=True, workspace=workspace, **request)
    console.print(f"{run.action.capitalize()} {run}")
    return run, plan_training(experiment, workspace=workspace, **request)


def _corpus_for(experiment: Experiment, regime: str, plan: Plan) -> str | None:
    """None for the corpus that the run was trained on."""
    name = experiment.regimes[regime].corpus
    if name == TRAINING_CORPUS:
        return None
    return experiment.corpus(name, plan.settings["experiment"], build=True)


def run_chain(experiment: str, workspace: WorkspaceLike, request: Tree) -> Tree:
    found = resolve_experiment(experiment, workspace=workspace)
    run, plan = _trained(found.ref, workspace, request)
    evaluations = {
        regime: _score(run, regime, _corpus_for(found, regime, plan), plan, workspace)
        for regime in dict.fromkeys(("test", *found.file.regimes))
    }
    analyses = [
        analyze(ref, evaluation=evaluations[regime], workspace=workspace)
        for ref, regime in found.file.analyses.items()
    ]
    results = {regime: e.read_json("metrics.json") for regime, e in evaluations.items()}
    return {
        **summarise(run),
        "action": run.action,
        "experiment": found.ref,
        "seed": run.attributes["seed"],
        "model": run.manifest.inputs["model"],
        "checkpoint": checkpoint_reference(run),
        "training_seconds": run.provenance["seconds"],
        **results.pop("test"),
        "warnings": warnings_of(evaluations.values()),
        "regimes": results,
        "analyses": {analysis.definition: analysis.attributes["summary"] for analysis in analyses},
        "artifacts": [artifact.ref for artifact in (*evaluations.values(), *analyses)],
    }


def reproduce(experiment: str, *, workspace: WorkspaceLike = ".", **request: Any) -> Tree:
    """Data, training, evaluations, analyses and a report. Takes `plan_training`'s arguments.

    The test split's results are under `metrics`, and the report's path under `report`.
    """
    result = run_chain(experiment, workspace, request)
    plan = plan_training(experiment, workspace=workspace, **request)
    commands = workflow_command(["reproduce", plan.definition], [plan])
    report = build_report(result["artifacts"], commands=commands, workspace=workspace)
    return result | {"report": str(report.path(REPORT))}


def compare(experiments: Sequence[str], *, workspace: WorkspaceLike = ".", **request: Any) -> Tree:
    """Train and test several experiments on the first one's cases, and report them together.

    Takes `plan_training`'s arguments, which apply to all. `scores` has a row of test metrics for
    each experiment and each baseline.
    """
    found = [resolve_experiment(name, workspace=workspace) for name in experiments]
    names = [each.ref.removeprefix("experiment:").removesuffix("/v1") for each in found]
    require(len(set(names)) == len(names) > 1, "Name two or more different experiments.", "usage")
    message = f"Experiments must share a task to be compared, but not all are {found[0].task.ref}."
    require(len({each.task.ref for each in found}) == 1, message, "incompatible_input")
    plan = plan_training(found[0].ref, build_corpus=True, workspace=workspace, **request)
    shared = request | {"corpus": plan.related["corpus"]}
    # One trial update each, so that none fails after the first has been trained.
    for other in found[1:]:
        own = plan_training(other.ref, reuse=True, workspace=workspace, **shared)
        if own.examine()[0] != "reusable":
            validate_training(own, "build", workspace)
    first, plan = _trained(found[0].ref, workspace, request)
    test = _corpus_for(found[0], "test", plan)
    evaluations = [_score(first, "test", test, plan, workspace)]
    for other in found[1:]:
        run, own = _trained(other.ref, workspace, shared)
        evaluations.append(_score(run, "test", test or plan.related["corpus"], own, workspace))
    rows = [score_rows(evaluation.read_json("metrics.json")) for evaluation in evaluations]
    commands = workflow_command(["compare", *(each.ref for each in found)], [plan])
    report = build_report(evaluations, commands=commands, workspace=workspace)
    return {
        "action": report.action,
        "scores": {name: row["model"] for name, row in zip(names, rows, strict=True)}
        | baseline_rows(rows[0]),
        "warnings": warnings_of(evaluations),
        "artifacts": [evaluation.ref for evaluation in evaluations],
        "report": str(report.path(REPORT)),
    }
