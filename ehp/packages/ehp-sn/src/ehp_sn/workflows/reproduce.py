"""The whole chain, reusing whatever exists, for one experiment."""

from collections.abc import Iterable, Sequence
from typing import NotRequired, Unpack

from typing_extensions import TypedDict

from ehp_sn.core.progress import console
from ehp_sn.core.settings import Overrides, Tree, explicit_values, flatten
from ehp_sn.definitions import Metrics
from ehp_sn.stages.analysis import analyze
from ehp_sn.stages.data import experiment_corpus
from ehp_sn.stages.evaluation import Scores, corpus_name, evaluate
from ehp_sn.stages.report.build import REPORT, build_report
from ehp_sn.stages.report.commands import workflow_command
from ehp_sn.stages.report.scores import warnings_of
from ehp_sn.stages.report.sections import CONTROL
from ehp_sn.stages.run.finished import CHECKPOINTS, checkpoint_reference
from ehp_sn.stages.run.plan import plan_training
from ehp_sn.stages.run.train import train
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.plan import Plan
from ehp_sn.workspace.experiment import TRAINING_CORPUS, Control, Experiment, resolve_experiment
from ehp_sn.workspace.workspace import ArtifactLike, PathLike, WorkspaceLike


class TrainingOptions(TypedDict, total=False, closed=True):
    """The keywords that a workflow hands on to `train`."""

    preset: str
    seed: int | None
    device: str | None
    precision: str | None
    corpus: ArtifactLike | None
    init_from: ArtifactLike | None
    config: PathLike | None
    overrides: Overrides
    output: PathLike | None


class ControlResult(TypedDict):
    """A control run's test metrics and analysis summaries. `artifacts` refers to both."""

    ref: str
    fingerprint: str
    metrics: Metrics
    analyses: dict[str, Tree]
    artifacts: list[str]


class Reproduction(Scores):
    """One run with its `Scores` on the test regime. `regimes` has those on the others,
    `analyses` their summaries, and `artifacts` the references of both. `control_runs` are the
    experiment's `[controls]`."""

    ref: str
    identity: str
    fingerprint: str
    location: str
    action: str
    experiment: str
    seed: int
    model: Tree
    checkpoint: str
    checkpoints: list[str]
    training_seconds: float
    regimes: dict[str, Scores]
    analyses: dict[str, Tree]
    artifacts: list[str]
    control_runs: dict[str, ControlResult]
    warnings: list[str]
    findings: NotRequired[list[str]]
    report: NotRequired[str]


def train_or_reuse(experiment: Experiment, options: TrainingOptions) -> tuple[Artifact, Plan]:
    """A reused run may have been requested with other regimes, so the plan decides them."""
    plan = plan_training(
        experiment.ref, workspace=experiment.workspace, build_corpus=True, **options
    )
    run = train(experiment.ref, reuse=True, workspace=experiment.workspace, **options)
    console.print(f"{run.action.capitalize()} {run}")
    return run, plan


def regime_corpus(experiment: Experiment, regime: str, plan: Plan) -> str:
    name = corpus_name(experiment, regime, plan.settings, plan.related["corpus"])
    if name == TRAINING_CORPUS:
        return plan.related["corpus"]
    return experiment_corpus(experiment, name, plan.settings["experiment"], build=True)


def score_run(
    experiment: Experiment, run: Artifact, regime: str, corpus: str, plan: Plan
) -> Artifact:
    return evaluate(
        checkpoint=run,
        regime=regime,
        corpus=corpus,
        overrides=flatten(plan.settings["request"]["runtime"], "request.runtime."),
        workspace=experiment.workspace,
    )


def with_settings(options: TrainingOptions, settings: Tree) -> TrainingOptions:
    """`options`, with these fields set whatever it said of them."""
    overrides = explicit_values(options.get("overrides", ()), {}) | settings
    return {**options, "overrides": overrides, "output": None}


def _examine(
    experiment: Experiment,
    options: TrainingOptions,
    regimes: Iterable[str],
    analyses: Sequence[str],
) -> tuple[Artifact, dict[str, Artifact], list[Artifact]]:
    """The run, its evaluations on the test regime, on `regimes` and on those that `analyses`
    read, and those analyses."""
    run, plan = train_or_reuse(experiment, options)
    reads = experiment.file.analyses
    evaluations = {
        regime: score_run(experiment, run, regime, regime_corpus(experiment, regime, plan), plan)
        for regime in dict.fromkeys(("test", *regimes, *(reads[ref] for ref in analyses)))
    }
    analysed = [
        analyze(ref, evaluation=evaluations[reads[ref]], workspace=experiment.workspace)
        for ref in analyses
    ]
    return run, evaluations, analysed


def _summaries(analyses: Iterable[Artifact]) -> dict[str, Tree]:
    return {analysis.definition: analysis.attributes["summary"] for analysis in analyses}


def _control(experiment: Experiment, control: Control, options: TrainingOptions) -> ControlResult:
    changed = with_settings(options, flatten(control.settings, "experiment."))
    run, evaluations, analyses = _examine(experiment, changed, (), control.analyses)
    return ControlResult(
        ref=run.ref,
        fingerprint=run.fingerprint,
        metrics=evaluations["test"].read_json("metrics.json")["metrics"],
        analyses=_summaries(analyses),
        artifacts=[artifact.ref for artifact in (*evaluations.values(), *analyses)],
    )


def report_on(
    runs: Sequence[Reproduction],
    commands: Sequence[str],
    workspace: WorkspaceLike,
    titles: dict[str, str] | None = None,
) -> Artifact:
    """One report of these runs, then of their controls."""
    results = [ref for run in runs for ref in run["artifacts"]]
    titles = dict(titles or {})
    for name, control in (item for run in runs for item in run["control_runs"].items()):
        results += control["artifacts"]
        # Settings can make a control of the main run itself.
        if all(control["fingerprint"] != run["fingerprint"] for run in runs):
            titles.setdefault(control["fingerprint"], CONTROL + name)
    return build_report(results, commands=commands, titles=titles, workspace=workspace)


def run_chain(
    name: str, workspace: WorkspaceLike, options: TrainingOptions, with_controls: bool = True
) -> Reproduction:
    """Everything but the report."""
    experiment = resolve_experiment(name, workspace=workspace)
    file = experiment.file
    run, evaluations, analyses = _examine(experiment, options, file.regimes, list(file.analyses))
    controls = file.controls.items() if with_controls else ()
    scores: dict[str, Scores] = {
        regime: evaluation.read_json("metrics.json") for regime, evaluation in evaluations.items()
    }
    test = scores.pop("test")
    return Reproduction(
        ref=run.ref,
        identity=run.identity,
        fingerprint=run.fingerprint,
        location=str(run.location),
        action=run.action,
        experiment=experiment.ref,
        seed=run.attributes["seed"],
        model=run.manifest.inputs["model"],
        checkpoint=checkpoint_reference(run),
        checkpoints=[checkpoint_reference(run, name) for name in CHECKPOINTS],
        training_seconds=run.provenance["seconds"],
        metrics=test["metrics"],
        variants=test["variants"],
        controls=test["controls"],
        baselines=test["baselines"],
        regimes=scores,
        analyses=_summaries(analyses),
        artifacts=[artifact.ref for artifact in (*evaluations.values(), *analyses)],
        control_runs={name: _control(experiment, control, options) for name, control in controls},
        warnings=warnings_of(evaluations.values()),
    )


def reproduce(
    experiment: str, *, workspace: WorkspaceLike = ".", **options: Unpack[TrainingOptions]
) -> Reproduction:
    """Data, training, evaluations, analyses and a report, reusing or resuming what exists.

    result = reproduce("arena-tem-t", preset="smoke", seed=1)
    print(result["metrics"]["zero_shot_accuracy"], result["report"])
    """
    result = run_chain(experiment, workspace, options)
    plan = plan_training(experiment, workspace=workspace, **options)
    commands = workflow_command(["reproduce", plan.definition], [plan])
    report = report_on([result], commands, workspace)
    result["findings"] = report.attributes["findings"]
    result["report"] = str(report.path(REPORT))
    return result
