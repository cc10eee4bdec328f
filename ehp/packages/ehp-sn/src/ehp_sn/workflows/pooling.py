"""One experiment under several seeds, pooled."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from ehp_sn.core.settings import Tree
from ehp_sn.definitions import Metrics
from ehp_sn.errors import EhpError
from ehp_sn.stages.report.build import REPORT
from ehp_sn.stages.report.commands import workflow_command
from ehp_sn.stages.report.scores import Interval, pooled
from ehp_sn.stages.report.wording import Wording
from ehp_sn.stages.run.plan import plan_training
from ehp_sn.workflows.jobs import Executor, run_jobs
from ehp_sn.workflows.reproduce import Reproduction, TrainingOptions, report_on
from ehp_sn.workspace.experiment import Runtime, resolve_experiment
from ehp_sn.workspace.workspace import WorkspaceLike, as_workspace


class PooledSeeds(TypedDict):
    """`metrics` are means over `runs` on the test regime."""

    action: str
    experiment: str
    model: Tree
    metrics: Metrics
    intervals: dict[str, Interval]
    warnings: list[str]
    runs: list[Reproduction]
    findings: list[str]
    report: str


def for_each_seed(seeds: Sequence[int] | None, options: TrainingOptions) -> list[TrainingOptions]:
    if seeds is None:
        return [options]
    if not seeds or len(set(seeds)) < len(seeds) or options.get("seed") is not None:
        raise EhpError("usage", "Give each seed once, as --seeds 0,1,2, and without --seed.")
    return [{**options, "seed": seed} for seed in seeds]


def pooled_metrics(runs: Sequence[Reproduction], workspace: WorkspaceLike) -> dict[str, Interval]:
    experiment = resolve_experiment(runs[0]["experiment"], workspace=workspace)
    return pooled([run["metrics"] for run in runs], Wording.of_experiment(experiment))


def reproduce_seeds(
    experiment: str,
    seeds: Sequence[int] | None,
    *,
    executor: Executor = "local",
    jobs: int | None = None,
    scheduler: Tree | None = None,
    workspace: WorkspaceLike = ".",
    **options: Unpack[TrainingOptions],
) -> PooledSeeds:
    """`reproduce` as one submitit job for each seed, then means, 95% intervals and one report.

    With None for `seeds` there is one job. At most `jobs` are submitted at once, and `scheduler`
    goes to submitit's `update_parameters`.

        reproduce_seeds("arena-tem-t", [0, 1, 2])["intervals"]["zero_shot_accuracy"]
    """
    workspace = as_workspace(workspace)
    requests = for_each_seed(seeds, options)
    plans = [
        plan_training(experiment, build_corpus=True, workspace=workspace, **request)
        for request in requests
    ]
    labels = [f"Seed {plan.inputs['training']['seed']}" for plan in plans]
    labelled = dict(zip(labels, requests, strict=True))
    runtime = Runtime(**plans[0].settings["request"]["runtime"])
    runs = run_jobs(experiment, labelled, runtime, executor, jobs, scheduler or {}, workspace)
    intervals = pooled_metrics(runs, workspace)
    commands = workflow_command(["reproduce", plans[0].definition], plans)
    report = report_on(runs, commands, workspace)
    return PooledSeeds(
        action=report.action,
        experiment=runs[0]["experiment"],
        model=runs[0]["model"],
        metrics={name: each["mean"] for name, each in intervals.items()},
        intervals=intervals,
        warnings=sorted({warning for run in runs for warning in run["warnings"]}),
        runs=runs,
        findings=report.attributes["findings"],
        report=str(report.path(REPORT)),
    )
