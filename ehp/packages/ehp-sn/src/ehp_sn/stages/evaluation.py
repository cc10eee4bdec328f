"""Scoring a checkpoint on a regime, beside the task's baselines and controls."""

from typing import TypedDict

import numpy as np
from pydantic import NonNegativeInt

from ehp_sn.core.arrays import take
from ehp_sn.core.random import Seed
from ehp_sn.core.settings import Overrides, Settings, group, resolve
from ehp_sn.definitions import Metrics
from ehp_sn.errors import require
from ehp_sn.stages.data import experiment_corpus
from ehp_sn.stages.run.finished import code_changes, open_checkpoint, training_warnings
from ehp_sn.stages.run.plan import open_corpus, runtime_layer
from ehp_sn.store.artifact import MANIFEST, Artifact
from ehp_sn.store.commit import Stage, commit
from ehp_sn.store.plan import Plan
from ehp_sn.store.records import Records
from ehp_sn.workspace.code_digests import framework_code
from ehp_sn.workspace.experiment import TRAINING_CORPUS, Runtime, resolve_experiment
from ehp_sn.workspace.workspace import (
    ArtifactLike,
    PathLike,
    WorkspaceLike,
    as_workspace,
    request_layers,
    verify_inputs,
)


class EvaluationRequest(Settings):
    regime: str = "test"
    corpus: str = ""
    seed: Seed = 0
    # Any limit makes the evaluation diagnostic; 0 means every case.
    max_cases: NonNegativeInt = 0
    traced_cases: NonNegativeInt = 32
    runtime: Runtime


class Scores(TypedDict):
    """An evaluation's metrics.json: the model's metrics, and those that they are read against."""

    metrics: Metrics
    variants: dict[str, Metrics]
    controls: dict[str, Metrics]
    baselines: dict[str, Metrics]


SCHEMA = group("Evaluate", {"request": EvaluationRequest})


def plan_evaluation(
    experiment: str | None = None,
    *,
    checkpoint: ArtifactLike,
    regime: str | None = None,
    corpus: ArtifactLike | None = None,
    seed: int | None = None,
    device: str | None = None,
    max_cases: int | None = None,
    build_corpus: bool = False,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Plan:
    """What `evaluate` would do with these arguments. Writes nothing, unless `build_corpus`."""
    workspace = as_workspace(workspace)
    run, weights = open_checkpoint(workspace, checkpoint)
    found = resolve_experiment(experiment or run.definition, workspace=workspace)
    message = f"{run} was trained for {run.definition}, not {found.ref}."
    require(found.ref == run.definition, message, "incompatible_input")
    options = {
        "request.regime": regime,
        "request.corpus": corpus and str(corpus),
        "request.seed": seed,
        "request.runtime.device": device,
        "request.max_cases": max_cases,
    }
    layers = [runtime_layer(workspace), *request_layers(config, overrides, options)]
    resolved = resolve(SCHEMA, layers)
    request: EvaluationRequest = resolved.settings.request
    message = f"There is no regime {request.regime!r}. Choose one of: {', '.join(found.regimes)}."
    require(request.regime in found.regimes, message, "unknown_reference")
    chosen = found.regimes[request.regime]
    science = found.complete(run.read_json("config.json")["experiment"]).model_dump()
    as_trained = not request.corpus and chosen.corpus == TRAINING_CORPUS
    ref = request.corpus or (
        run.provenance["related"]["corpus"]
        if as_trained
        else experiment_corpus(found, chosen.corpus, science, build=build_corpus)
    )
    built = build_corpus or (workspace.locate(ref) / MANIFEST).exists()
    fingerprint = open_corpus(found, ref).fingerprint if built else None
    message = f"{ref} is not the corpus that {run} was trained on. Name one with --corpus."
    same = fingerprint in (None, run.manifest.inputs["corpus"])
    require(same or not as_trained, message, "incompatible_input")
    inputs = request.model_dump(exclude={"corpus", "runtime"}) | {
        "run": run.fingerprint,
        "weights": weights,
        "code": found.code(),
        "modules": found.modules() | framework_code("stages/evaluation.py"),
        "corpus": fingerprint,
        "split": chosen.split,
        "numerics": request.runtime.numerics(),
    }
    warnings = [] if built else ["The corpus is not built yet, so the identity is provisional."]
    warnings += code_changes(found, run.manifest.inputs, run.ref)
    warnings += training_warnings(run)
    related = {"run": run.ref, "corpus": workspace.reference(workspace.locate(ref))}
    return workspace.plan("evaluation", found.ref, inputs, output, resolved, related, warnings)


def _fill(stage: Stage | None, plan: Plan, workspace: WorkspaceLike) -> None:
    """Evaluate into `stage`; with none, predict a single case and keep nothing."""
    from ehp_sn.engine.session import open_session

    workspace = as_workspace(workspace)
    experiment = resolve_experiment(plan.definition, workspace=workspace)
    request = EvaluationRequest(**plan.settings["request"])
    task = experiment.task
    run = workspace.open(plan.related["run"])
    corpus = Records(workspace.open(plan.related["corpus"]))
    science = run.read_json("config.json")["experiment"]
    facts = corpus.attributes
    for key in task.must_match:
        message = f"{corpus.artifact} and the training corpus differ in their {key}."
        require(facts.get(key) == run.attributes["corpus"].get(key), message, "incompatible_input")
    cases = take(corpus.load(plan.inputs["split"]), slice(request.max_cases or None))
    with open_session(experiment, science, facts, request.runtime, request.seed) as session:
        session.load_weights(run.path(plan.inputs["weights"]))
        if stage is None:
            session.predict(take(cases, slice(1)))
            return
        made = session.predict(cases, request.traced_cases, f"Evaluating {request.regime}")
        controls = {
            name: session.predict(cases | spoil(cases), 0, f"Control {name}").answer
            for name, spoil in task.controls.items()
        }
        session.require_no_leak(cases, facts)
    means = {f"mean_{name}": float(np.mean(values)) for name, values in made.statistics.items()}
    results = Scores(
        metrics=task.score(cases, made.answer, facts) | means,
        variants={name: task.score(cases, each, facts) for name, each in made.variants.items()},
        controls={name: task.score(cases, each, facts) for name, each in controls.items()},
        baselines=task.baselines(cases, facts),
    )
    stage.write_json("metrics.json", results)
    stage.write_arrays("cases", cases)
    stage.write_arrays("answer", made.answer)
    stage.write_arrays("statistics", made.statistics)
    stage.write_arrays("traces", made.traces)
    for name, answer in made.variants.items():
        stage.write_arrays(f"variants/{name}", answer)
    warnings = [*plan.warnings, *task.audit(cases, results["metrics"])]
    stage.provenance = {"device": str(session.device), "warnings": warnings}
    stage.attributes = {
        "regime": request.regime,
        "cases": len(next(iter(cases.values()))),
        "diagnostic": request.max_cases > 0,
        "primary_metric": experiment.file.primary_metric,
        "model": science["model"],
        "corpus": facts,
    }


def evaluate(
    experiment: str | None = None,
    *,
    checkpoint: ArtifactLike,
    regime: str | None = None,
    corpus: ArtifactLike | None = None,
    seed: int | None = None,
    device: str | None = None,
    max_cases: int | None = None,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    """Score a checkpoint, or a run's best one, on a regime; or reuse an equal evaluation.

    The run supplies the experiment, so `experiment` only cross-checks it. The result's
    metrics.json holds `Scores`.

        evaluate(checkpoint=run, regime="long").read_json("metrics.json")["metrics"]
    """
    plan = plan_evaluation(
        experiment,
        checkpoint=checkpoint,
        regime=regime,
        corpus=corpus,
        seed=seed,
        device=device,
        max_cases=max_cases,
        build_corpus=True,
        config=config,
        overrides=overrides,
        output=output,
        workspace=workspace,
    )
    return commit(plan, lambda stage: _fill(stage, plan, workspace))


def validate_evaluation(plan: Plan, level: str, workspace: WorkspaceLike = ".") -> None:
    """`resources` verifies the run and the corpus. `build` also predicts one case."""
    verify_inputs(plan, level, workspace)
    if level == "build":
        _fill(None, plan, workspace)
