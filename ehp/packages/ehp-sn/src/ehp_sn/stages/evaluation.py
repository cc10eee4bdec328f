"""Scoring a checkpoint on a regime, beside the task's baselines and controls."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from pydantic import Field, NonNegativeInt

from ehp_sn.core.arrays import take
from ehp_sn.core.random import Seed
from ehp_sn.core.settings import Layer, Overrides, Resolved, Settings, Tree, group, resolve
from ehp_sn.definitions import Metrics
from ehp_sn.errors import EhpError, require
from ehp_sn.stages.data import experiment_corpus
from ehp_sn.stages.run.finished import code_changes, open_checkpoint, training_warnings
from ehp_sn.stages.run.plan import open_corpus, runtime_layer
from ehp_sn.stages.run.restoring import (
    Lesions,
    Subject,
    lesion_texts,
    model_schema,
    parse_lesions,
    trained_layer,
    trained_settings,
)
from ehp_sn.store.artifact import MANIFEST, Artifact
from ehp_sn.store.commit import Stage, commit
from ehp_sn.store.plan import Plan
from ehp_sn.store.records import Records
from ehp_sn.workspace.code_digests import framework_code
from ehp_sn.workspace.experiment import TRAINING_CORPUS, Experiment, Runtime, resolve_experiment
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
    lesions: list[str] = Field(default_factory=list)
    runtime: Runtime


class Scores(TypedDict):
    """An evaluation's metrics.json: the model's metrics, and those that they are read against."""

    metrics: Metrics
    variants: dict[str, Metrics]
    controls: dict[str, Metrics]
    baselines: dict[str, Metrics]


def request_schema(experiment: Experiment) -> type[Settings]:
    return group("Evaluate", {"experiment": model_schema(experiment), "request": EvaluationRequest})


def _resolve(experiment: Experiment, run: Artifact, explicit: list[Layer]) -> Resolved:
    """The request names the regime, whose own settings then lie beneath the request's."""
    schema = request_schema(experiment)
    lower = [trained_layer(experiment, run), runtime_layer(experiment.workspace)]
    name = resolve(schema, [*lower, *explicit]).settings.request.regime
    if name not in experiment.regimes:
        message = f"There is no regime {name!r}. Choose one of: {', '.join(experiment.regimes)}."
        raise EhpError("unknown_reference", message)
    regime = experiment.regimes[name]
    own = {"experiment.model": regime.model, "request.traced_cases": regime.traced_cases}
    return resolve(schema, [*lower, ("experiment", own), *explicit])


def corpus_name(experiment: Experiment, regime: str, settings: Tree, trained_on: str) -> str:
    """Which corpus a regime scores. A run on the user's own is tested on that one's test split."""
    name = experiment.regimes[regime].corpus
    if regime != "test" or name == TRAINING_CORPUS or not settings["request"]["corpus"]:
        return name
    science = experiment.complete(settings["experiment"]).model_dump()
    stock = experiment_corpus(experiment, TRAINING_CORPUS, science, build=False)
    return name if trained_on == stock else TRAINING_CORPUS


def plan_evaluation(
    experiment: str | None = None,
    *,
    checkpoint: ArtifactLike,
    regime: str | None = None,
    corpus: ArtifactLike | None = None,
    seed: int | None = None,
    device: str | None = None,
    max_cases: int | None = None,
    lesions: Lesions | Sequence[str] = (),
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
        "request.lesions": lesion_texts(lesions) or None,
    }
    resolved = _resolve(found, run, request_layers(config, overrides, options))
    request: EvaluationRequest = resolved.settings.request
    model = resolved.settings.experiment.model.model_dump()
    chosen = found.regimes[request.regime]
    science = trained_settings(found, run)
    trained_on = run.provenance["related"]["corpus"]
    own_cases = corpus_name(found, request.regime, run.read_json("config.json"), trained_on)
    as_trained = not request.corpus and own_cases == TRAINING_CORPUS
    ref = request.corpus or (
        trained_on
        if as_trained
        else experiment_corpus(found, chosen.corpus, science, build=build_corpus)
    )
    built = build_corpus or (workspace.locate(ref) / MANIFEST).exists()
    fingerprint = open_corpus(found, ref).fingerprint if built else None
    message = f"{ref} is not the corpus that {run} was trained on. Name one with --corpus."
    same = fingerprint in (None, run.manifest.inputs["corpus"])
    require(same or not as_trained, message, "incompatible_input")
    inputs = request.model_dump(exclude={"corpus", "runtime"}) | {
        "lesions": parse_lesions(request.lesions),
        "model_overrides": {k: v for k, v in model.items() if v != science["model"][k]},
        "run": run.fingerprint,
        "weights": weights,
        "code": found.code(),
        "modules": found.modules()
        | framework_code("stages/evaluation.py", "stages/run/restoring.py"),
        "corpus": fingerprint,
        "split": chosen.split,
        "numerics": request.runtime.numerics(),
    }
    warnings = [] if built else ["The corpus is not built yet, so the identity is provisional."]
    warnings += code_changes(found, run.manifest.inputs, run.ref)
    warnings += training_warnings(run)
    related = {"run": run.ref, "corpus": workspace.reference(workspace.locate(ref))}
    return workspace.plan("evaluation", found.ref, inputs, output, resolved, related, warnings)


def label(evaluation: Artifact) -> str:
    """Its regime, and whatever was done to the model."""
    facts = evaluation.attributes
    changes = [f"{name}={value}" for name, value in facts.get("model_overrides", {}).items()]
    for name, units in facts.get("lesions", {}).items():
        changes.append(f"{name} lesioned at {' '.join(map(str, units))}")
    return facts["regime"] + (f" ({', '.join(changes)})" if changes else "")


def _fill(stage: Stage | None, plan: Plan, workspace: WorkspaceLike) -> None:
    """Evaluate into `stage`; with none, predict a single case and keep nothing."""
    workspace = as_workspace(workspace)
    experiment = resolve_experiment(plan.definition, workspace=workspace)
    request = EvaluationRequest(**plan.settings["request"])
    task = experiment.task
    run = workspace.open(plan.related["run"])
    model = plan.settings["experiment"]["model"]
    subject = Subject(experiment, run, plan.inputs["weights"], model, plan.inputs["lesions"])
    corpus = Records(workspace.open(plan.related["corpus"]))
    facts = corpus.attributes
    for key in task.must_match:
        message = f"{corpus.artifact} and the training corpus differ in their {key}."
        require(facts.get(key) == run.attributes["corpus"].get(key), message, "incompatible_input")
    cases = take(corpus.load(plan.inputs["split"]), slice(request.max_cases or None))
    with subject.open(facts, request.runtime, request.seed) as session:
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
        "split": plan.inputs["split"],
        "model": subject.model,
        "model_overrides": plan.inputs["model_overrides"],
        "lesions": plan.inputs["lesions"],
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
    lesions: Lesions | Sequence[str] = (),
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    """Score a checkpoint, or a run's best one, on a regime; or reuse an equal evaluation.

    The run supplies the experiment, so `experiment` only cross-checks it. The result's
    metrics.json holds `Scores`. `overrides` can change `experiment.model.*`, and `lesions` holds
    units at zero; the evaluation records both.

        evaluate(checkpoint=run, regime="long").read_json("metrics.json")["metrics"]
        evaluate(checkpoint=run, lesions={"structure": [0, 3]})
    """
    plan = plan_evaluation(
        experiment,
        checkpoint=checkpoint,
        regime=regime,
        corpus=corpus,
        seed=seed,
        device=device,
        max_cases=max_cases,
        lesions=lesions,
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
