"""Several experiments on the same cases and seeds, in one report."""

import statistics
from collections.abc import Sequence
from typing import TypedDict, Unpack

from ehp_sn.definitions import Metrics
from ehp_sn.errors import EhpError
from ehp_sn.stages.report.build import REPORT, build_report
from ehp_sn.stages.report.commands import workflow_command
from ehp_sn.stages.report.scores import Interval, baseline_rows, pooled, score_rows, warnings_of
from ehp_sn.stages.report.wording import Wording
from ehp_sn.stages.run.plan import plan_training
from ehp_sn.stages.run.train import validate_training
from ehp_sn.store.artifact import Artifact
from ehp_sn.workflows.pooling import for_each_seed
from ehp_sn.workflows.reproduce import TrainingOptions, regime_corpus, score_run, train_or_reuse
from ehp_sn.workspace.experiment import Experiment, resolve_experiment
from ehp_sn.workspace.workspace import WorkspaceLike


class Comparison(TypedDict):
    """`scores` has the test metrics of each experiment, as means over seeds, and of each baseline.
    `cpu_seconds` is an experiment's mean time of training, with its validations."""

    action: str
    primary_metric: str
    scores: dict[str, Metrics]
    intervals: dict[str, dict[str, Interval]]
    cpu_seconds: dict[str, float]
    warnings: list[str]
    artifacts: list[str]
    findings: list[str]
    report: str


def _rivals(experiments: Sequence[str], workspace: WorkspaceLike) -> dict[str, Experiment]:
    found = [resolve_experiment(name, workspace=workspace) for name in experiments]
    named = {each.ref.removeprefix("experiment:").removesuffix("/v1"): each for each in found}
    if len(named) < max(len(found), 2):
        raise EhpError("usage", "Name two or more different experiments.")
    task = found[0].task.ref
    if any(other.task.ref != task for other in found):
        message = f"Experiments must share a task to be compared, but not all are {task}."
        raise EhpError("incompatible_input", message)
    return named


def _pooled(evaluations: Sequence[Artifact], experiment: Experiment) -> dict[str, Interval]:
    rows = [evaluation.read_json("metrics.json")["metrics"] for evaluation in evaluations]
    return pooled(rows, Wording.of_experiment(experiment))


def _cpu_seconds(run: Artifact) -> float:
    # Release 0.2.0 recorded only the wall time of a whole run.
    return run.provenance.get("cpu_seconds", run.provenance["seconds"])


def compare(
    experiments: Sequence[str],
    *,
    seeds: Sequence[int] | None = None,
    workspace: WorkspaceLike = ".",
    **options: Unpack[TrainingOptions],
) -> Comparison:
    """Train and test several experiments on the first one's cases, and report them together.

    The runs are made one after another, so that their times can be compared too.

        compare(["arena-tem-t", "arena-tem"], preset="smoke", seeds=[0, 1])["scores"]
    """
    rivals = _rivals(experiments, workspace)
    first, *others = rivals.values()
    requests = for_each_seed(seeds, options)
    plans = [
        plan_training(first.ref, build_corpus=True, workspace=workspace, **request)
        for request in requests
    ]
    shared = TrainingOptions(corpus=plans[0].related["corpus"])
    # One trial update each, so that none fails after the first has been trained.
    for other in others:
        plan = plan_training(other.ref, reuse=True, workspace=workspace, **requests[0] | shared)
        if plan.examine()[0] != "reusable":
            validate_training(plan, "build", workspace)
    test = regime_corpus(first, "test", plans[0])
    runs: dict[str, list[Artifact]] = {name: [] for name in rivals}
    scored: dict[str, list[Artifact]] = {name: [] for name in rivals}
    for request in requests:
        for name, rival in rivals.items():
            run, plan = train_or_reuse(rival, request if rival is first else request | shared)
            runs[name].append(run)
            scored[name].append(score_run(rival, run, "test", test, plan))
    evaluations = [evaluation for own in scored.values() for evaluation in own]
    intervals = {name: _pooled(own, rivals[name]) for name, own in scored.items()}
    means: dict[str, Metrics] = {
        name: {metric: each["mean"] for metric, each in row.items()}
        for name, row in intervals.items()
    }
    commands = workflow_command(["compare", *(rival.ref for rival in rivals.values())], plans)
    report = build_report(evaluations, commands=commands, workspace=workspace)
    return Comparison(
        action=report.action,
        primary_metric=first.file.primary_metric,
        scores=means | baseline_rows(score_rows(evaluations[0].read_json("metrics.json"))),
        intervals=intervals,
        cpu_seconds={name: statistics.fmean(map(_cpu_seconds, own)) for name, own in runs.items()},
        warnings=warnings_of(evaluations),
        artifacts=[evaluation.ref for evaluation in evaluations],
        findings=report.attributes["findings"],
        report=str(report.path(REPORT)),
    )
