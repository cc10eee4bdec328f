"""The whole chain, reusing whatever exists: for one experiment, or several to compare."""

from collections.abc import Iterable, Sequence
from typing import NotRequired, Unpack

from typing_extensions import TypedDict

from ehp_sn.core.progress import console
from ehp_sn.core.settings import Overrides, Tree, explicit_values, flatten
from ehp_sn.definitions import Metrics
from ehp_sn.errors import EhpError
from ehp_sn.stages.analysis import analyze
from ehp_sn.stages.data import experiment_corpus
from ehp_sn.stages.evaluation import Scores, evaluate
from ehp_sn.stages.report.build import REPORT, build_report
from ehp_sn.stages.report.commands import workflow_command
from ehp_sn.stages.report.scores import baseline_rows, score_rows, warnings_of
from ehp_sn.stages.run.finished import CHECKPOINTS, checkpoint_reference
from ehp_sn.stages.run.plan import plan_training
from ehp_sn.stages.run.train import train, validate_training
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
    report: NotRequired[str]


class Comparison(TypedDict):
    """`scores` has the test metrics of each experiment and each baseline."""

    action: str
    scores: dict[str, Metrics]
    warnings: list[str]
    artifacts: list[str]
    report: str


def _train(experiment: Experiment, options: TrainingOptions) -> tuple[Artifact, Plan]:
    """A reused run may have been requested with other regimes, so the plan decides them."""
    plan = plan_training(
        experiment.ref, workspace=experiment.workspace, build_corpus=True, **options
    )
    run = train(experiment.ref, reuse=True, workspace=experiment.workspace, **options)
    console.print(f"{run.action.capitalize()} {run}")
    return run, plan


def _corpus_for(experiment: Experiment, regime: str, plan: Plan) -> str:
    name = experiment.regimes[regime].corpus
    if name == TRAINING_CORPUS:
        return plan.related["corpus"]
    return experiment_corpus(experiment, name, plan.settings["experiment"], build=True)


def _score(experiment: Experiment, run: Artifact, regime: str, corpus: str, plan: Plan) -> Artifact:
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
    run, plan = _train(experiment, options)
    reads = experiment.file.analyses
    evaluations = {
        regime: _score(experiment, run, regime, _corpus_for(experiment, regime, plan), plan)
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
        titles.setdefault(control["fingerprint"], f"control: {name}")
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
    result["report"] = str(report.path(REPORT))
    return result


def compare(
    experiments: Sequence[str],
    *,
    workspace: WorkspaceLike = ".",
    **options: Unpack[TrainingOptions],
) -> Comparison:
    """Train and test several experiments on the first one's cases, and report them together.

    compare(["arena-tem-t", "arena-tem"], preset="smoke")["scores"]
    """
    found = [resolve_experiment(name, workspace=workspace) for name in experiments]
    names = [each.ref.removeprefix("experiment:").removesuffix("/v1") for each in found]
    if len(names) < 2 or len(set(names)) < len(names):
        raise EhpError("usage", "Name two or more different experiments.")
    first, *others = found
    if any(other.task.ref != first.task.ref for other in others):
        message = f"Experiments must share a task to be compared, but not all are {first.task.ref}."
        raise EhpError("incompatible_input", message)
    leading = plan_training(first.ref, build_corpus=True, workspace=workspace, **options)
    shared = options.copy()
    shared["corpus"] = leading.related["corpus"]
    # One trial update each, so that none fails after the first has been trained.
    for other in others:
        plan = plan_training(other.ref, reuse=True, workspace=workspace, **shared)
        if plan.examine()[0] != "reusable":
            validate_training(plan, "build", workspace)
    test = _corpus_for(first, "test", leading)
    evaluations: list[Artifact] = []
    for experiment in found:
        run, plan = _train(experiment, options if experiment is first else shared)
        evaluations.append(_score(experiment, run, "test", test, plan))
    rows = [score_rows(evaluation.read_json("metrics.json")) for evaluation in evaluations]
    models = {name: row["model"] for name, row in zip(names, rows, strict=True)}
    commands = workflow_command(["compare", *(each.ref for each in found)], [leading])
    report = build_report(evaluations, commands=commands, workspace=workspace)
    return Comparison(
        action=report.action,
        scores=models | baseline_rows(rows[0]),
        warnings=warnings_of(evaluations),
        artifacts=[evaluation.ref for evaluation in evaluations],
        report=str(report.path(REPORT)),
    )
