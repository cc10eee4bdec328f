"""Scoring a checkpoint on a regime, beside the task's baselines and controls."""

from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from ehp_sn.artifacts import MANIFEST, Artifact
from ehp_sn.configuration import Overrides, Settings, group, resolve
from ehp_sn.errors import require
from ehp_sn.experiments import TRAINING_CORPUS, Runtime, resolve_experiment
from ehp_sn.identity import Seed
from ehp_sn.planning import Plan
from ehp_sn.records import Records, take
from ehp_sn.runs import code_changes, open_checkpoint, training_warnings
from ehp_sn.sources import framework_code
from ehp_sn.staging import Stage, commit
from ehp_sn.training_plans import open_corpus, runtime_layer
from ehp_sn.workspace import (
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
    """The run supplies the experiment and its settings; `experiment` only cross-checks that."""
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
    resolved, sources = resolve(SCHEMA, layers)
    request: EvaluationRequest = resolved.request
    message = f"There is no regime {request.regime!r}. Choose one of: {', '.join(found.regimes)}."
    require(request.regime in found.regimes, message, "unknown_reference")
    chosen = found.regimes[request.regime]
    science = found.complete(run.read_json("config.json")["experiment"]).model_dump()
    as_trained = not request.corpus and chosen.corpus == TRAINING_CORPUS
    ref = request.corpus or (
        run.provenance["related"]["corpus"]
        if as_trained
        else found.corpus(chosen.corpus, science, build=build_corpus)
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
        "modules": found.modules() | framework_code("evaluating.py"),
        "corpus": fingerprint,
        "split": chosen.split,
        "numerics": request.runtime.numerics(),
    }
    warnings = [] if built else ["The corpus is not built yet, so the identity is provisional."]
    warnings += code_changes(found, run.manifest.inputs, run.ref)
    warnings += training_warnings(run)
    related = {"run": run.ref, "corpus": workspace.reference(workspace.locate(ref))}
    details = {"settings": resolved.model_dump(), "sources": sources, "related": related}
    return workspace.plan(
        "evaluation", found.ref, inputs, output, warnings=tuple(warnings), **details
    )


def _fill(stage: Stage | None, plan: Plan, workspace: WorkspaceLike) -> None:
    """Evaluate into `stage`; with none, predict a single case and keep nothing."""
    from ehp_sn.engine.session import open_session

    workspace = as_workspace(workspace)
    experiment = resolve_experiment(plan.definition, workspace=workspace)
    request, task = EvaluationRequest(**plan.settings["request"]), experiment.task
    run, corpus = (
        workspace.open(plan.related["run"]),
        Records(workspace.open(plan.related["corpus"])),
    )
    science, facts = run.read_json("config.json")["experiment"], corpus.attributes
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
            name: session.predict(cases | spoil(cases), 0, f"Control {name}")["answer"]
            for name, spoil in task.controls.items()
        }
        session.require_no_leak(cases, facts)
    variants = {key[8:]: answer for key, answer in made.items() if key.startswith("variant.")}
    statistics = made.get("statistics", {})
    results = {
        "metrics": task.score(cases, made["answer"], facts)
        | {f"mean_{name}": float(np.mean(values)) for name, values in statistics.items()},
        "variants": {name: task.score(cases, answer, facts) for name, answer in variants.items()},
        "controls": {name: task.score(cases, answer, facts) for name, answer in controls.items()},
        "baselines": task.baselines(cases, facts),
    }
    stage.write_json("metrics.json", results)
    stage.write_arrays("cases", cases)
    for folder in ("answer", "statistics", "traces"):
        stage.write_arrays(folder, made.get(folder, {}))
    for name, answer in variants.items():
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
    experiment: str | None = None, *, workspace: WorkspaceLike = ".", **request: Any
) -> Artifact:
    """Evaluate, or reuse an equal evaluation. Takes the arguments of `plan_evaluation`."""
    plan = plan_evaluation(experiment, workspace=workspace, build_corpus=True, **request)
    return commit(plan, lambda stage: _fill(stage, plan, workspace))


def validate_evaluation(plan: Plan, level: str, workspace: WorkspaceLike = ".") -> None:
    """`resources` verifies the run and the corpus. `build` also predicts one case."""
    verify_inputs(plan, level, workspace)
    if level == "build":
        _fill(None, plan, workspace)
