"""One experiment under every combination of some settings, over seeds."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from ehp_sn.core.settings import Tree, explicit_values
from ehp_sn.errors import EhpError
from ehp_sn.stages.report.build import REPORT
from ehp_sn.stages.report.commands import SEED, workflow_command
from ehp_sn.stages.report.scores import Interval
from ehp_sn.stages.run.plan import plan_training
from ehp_sn.workflows.jobs import Executor, run_jobs
from ehp_sn.workflows.pooling import for_each_seed, pooled_metrics
from ehp_sn.workflows.reproduce import Reproduction, TrainingOptions, report_on, with_settings
from ehp_sn.workspace.experiment import Runtime
from ehp_sn.workspace.workspace import WorkspaceLike, as_workspace

MAX_JOBS = 1000
Grid = Mapping[str, Sequence[Any]]


class SweepRow(TypedDict):
    """One combination: its `settings`, and its test metrics pooled over its `runs`."""

    settings: Tree
    intervals: dict[str, Interval]
    runs: list[Reproduction]


class Sweep(TypedDict):
    """`rows` are named by the settings in which they differ, as in `width=16, activation=relu`."""

    action: str
    experiment: str
    rows: dict[str, SweepRow]
    warnings: list[str]
    findings: list[str]
    report: str


def _short_name(field: str, fields: Sequence[str]) -> str:
    """The shortest ending of a field's path that no other of `fields` has."""
    parts = field.split(".")
    endings = (".".join(parts[start:]) for start in reversed(range(len(parts))))
    return next(e for e in endings if sum(f".{f}".endswith(f".{e}") for f in fields) == 1)


def _combinations(grid: Grid) -> dict[str, Tree]:
    varied = [field for field, values in grid.items() if len(values) > 1]
    repeats = any(len(set(map(repr, values))) < len(values) for values in grid.values())
    if not varied or repeats or not all(len(values) for values in grid.values()):
        raise EhpError("usage", "Give a field two or more different values: --grid FIELD=A,B.")
    rows: dict[str, Tree] = {}
    for values in itertools.product(*grid.values()):
        settings = dict(zip(grid, values, strict=True))
        name = ", ".join(f"{_short_name(field, varied)}={settings[field]}" for field in varied)
        rows[name] = settings
    return rows


def sweep(
    experiment: str,
    grid: Grid,
    *,
    seeds: Sequence[int] | None = None,
    executor: Executor = "local",
    jobs: int | None = None,
    scheduler: Tree | None = None,
    workspace: WorkspaceLike = ".",
    **options: Unpack[TrainingOptions],
) -> Sweep:
    """`reproduce` for every combination of the values in `grid`, and each seed, in one report.

    The jobs run as in `reproduce_seeds`. An experiment's controls are left out.

        sweep("line-tem-t", {"experiment.model.width": [8, 32]}, seeds=[0, 1])["rows"]["width=8"]
    """
    workspace = as_workspace(workspace)
    if SEED in grid:
        raise EhpError("usage", "Give the seeds with --seeds, so that each row pools them.")
    for field in grid.keys() & explicit_values(options.get("overrides", ()), {}).keys():
        raise EhpError("duplicate_explicit_input", f"{field} is in --set and --grid. Give it once.")
    seeded = for_each_seed(seeds, options)
    if len(seeded) * math.prod(map(len, grid.values())) > MAX_JOBS:
        raise EhpError("usage", f"A sweep has at most {MAX_JOBS} runs. Split it.")
    combinations = _combinations(grid)
    requests = [with_settings(each, row) for row in combinations.values() for each in seeded]
    # Every request is checked before any data is built.
    for request in requests:
        plan_training(experiment, workspace=workspace, **request)
    plans = [
        plan_training(experiment, build_corpus=True, workspace=workspace, **request)
        for request in requests
    ]
    names = [name for name in combinations for _ in seeded]
    labels = [
        f"{name}, seed {plan.inputs['training']['seed']}"
        for name, plan in zip(names, plans, strict=True)
    ]
    if len({plan.identity for plan in plans}) < len(plans):
        message = "Two rows would share one run. Sweep settings of training, its data or the model."
        raise EhpError("usage", message)
    runtime = max(
        (Runtime(**plan.settings["request"]["runtime"]) for plan in plans), key=lambda r: r.threads
    )
    labelled = dict(zip(labels, requests, strict=True))
    runs = run_jobs(
        experiment,
        labelled,
        runtime,
        executor,
        jobs,
        scheduler or {},
        workspace,
        with_controls=False,
    )
    rows: dict[str, SweepRow] = {}
    for index, (name, settings) in enumerate(combinations.items()):
        own = runs[index * len(seeded) : (index + 1) * len(seeded)]
        intervals = pooled_metrics(own, workspace)
        rows[name] = SweepRow(settings=settings, intervals=intervals, runs=own)
    axes = [f"--grid={field}={json.dumps(list(values))}" for field, values in grid.items()]
    commands = workflow_command(["sweep", plans[0].definition, *axes], plans, tuple(grid))
    titles = {run["fingerprint"]: name for name, run in zip(names, runs, strict=True)}
    report = report_on(runs, commands, workspace, titles)
    return Sweep(
        action=report.action,
        experiment=plans[0].definition,
        rows=rows,
        warnings=sorted({warning for run in runs for warning in run["warnings"]}),
        findings=report.attributes["findings"],
        report=str(report.path(REPORT)),
    )
