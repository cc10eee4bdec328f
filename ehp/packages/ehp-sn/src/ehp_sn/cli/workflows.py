"""The commands that run the whole chain: `reproduce`, `compare` and `sweep`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import ehp_sn
from ehp_sn.cli import options as o
from ehp_sn.cli.call import Call, without
from ehp_sn.cli.output import print_fields, print_table, say
from ehp_sn.core.settings import explicit_values, flatten, grid_values
from ehp_sn.errors import EhpError
from ehp_sn.stages.evaluation import Scores
from ehp_sn.stages.report.scores import score_rows
from ehp_sn.workflows.compare import Comparison
from ehp_sn.workflows.jobs import Executor
from ehp_sn.workflows.pooling import PooledSeeds
from ehp_sn.workflows.reproduce import Reproduction, TrainingOptions
from ehp_sn.workflows.sweep import Sweep
from ehp_sn.workspace.experiment import resolve_experiment

Seeds = Annotated[str | None, Option(help="Several seeds, as 0,1,2, through submitit.")]
Where = Annotated[Executor, Option(help="Where the jobs run.")]
Jobs = Annotated[int | None, Option(min=1, help="How many jobs run at once.")]
Scheduler = Annotated[list[str] | None, Option(help="NAME=VALUE for submitit; repeatable.")]

workflows = Typer()


def _parse_seeds(text: str | None) -> list[int] | None:
    if text is None:
        return None
    numbers = text.replace(",", " ").split()
    if not all(number.isdecimal() for number in numbers):
        raise EhpError("usage", "Write the seeds as whole numbers: --seeds 0,1,2.")
    return list(map(int, numbers))


def _print_ending(findings: list[str], report: str) -> None:
    say("\n".join(["", *findings, "", f"Report: {report}"]))


def _print_reproduction(result: Reproduction, verbose: bool) -> None:
    if verbose:
        print_fields(without(result, [*Scores.__annotations__, "regimes", "findings", "report"]))
    else:
        brief = ("seed", "checkpoint", "training_seconds", "artifacts")
        print_fields({name: value for name, value in result.items() if name in brief})
        if variant := result["model"].get("variant"):
            say(f"variant: {variant}")
    print_table("test", score_rows(result))
    for regime, scores in result["regimes"].items():
        print_table(regime, score_rows(scores))
    controls = {f"control: {name}": run for name, run in result["control_runs"].items()}
    if controls:
        metrics = {name: run["metrics"] for name, run in controls.items()}
        print_table("test", {"model": result["metrics"], **metrics})
    for ref, summary in result["analyses"].items():
        others = {
            n: flatten(run["analyses"][ref])
            for n, run in controls.items()
            if ref in run["analyses"]
        }
        print_table(ref, {"model": flatten(summary), **others})
    _print_ending(result.get("findings", []), result.get("report", ""))


def _print_seeds(result: PooledSeeds) -> None:
    if variant := result["model"].get("variant"):
        say(f"variant: {variant}")
    intervals = result["intervals"].items()
    columns = {
        "mean": result["metrics"],
        "95% low": {metric: pooled["low"] for metric, pooled in intervals},
        "95% high": {metric: pooled["high"] for metric, pooled in intervals},
        **{f"seed {run['seed']}": run["metrics"] for run in result["runs"]},
    }
    print_table("test", columns)
    for ref in result["runs"][0]["analyses"]:
        print_table(ref, {f"seed {r['seed']}": flatten(r["analyses"][ref]) for r in result["runs"]})
    _print_ending(result["findings"], result["report"])


def _print_sweep(result: Sweep, primary: str) -> None:
    """A line for each row: its primary metric with the interval, then the other means."""
    rows = {name: row["intervals"] for name, row in result["rows"].items()}
    columns = {
        primary: {name: row[primary]["mean"] for name, row in rows.items()},
        "95% low": {name: row[primary]["low"] for name, row in rows.items()},
        "95% high": {name: row[primary]["high"] for name, row in rows.items()},
    }
    for metric in next(iter(rows.values())):
        columns[metric] = {name: row[metric]["mean"] for name, row in rows.items() if metric in row}
    print_table("test", columns)
    _print_ending(result["findings"], result["report"])


def _print_comparison(result: Comparison) -> None:
    print_fields({"artifacts": result["artifacts"]})
    print_table("test", result["scores"])
    primary = result["primary_metric"]
    columns = {
        name: {f"run {n}": score for n, score in enumerate(row[primary]["values"], 1)}
        | {"CPU seconds": round(result["cpu_seconds"][name])}
        for name, row in result["intervals"].items()
    }
    print_table(primary, columns)
    _print_ending(result["findings"], result["report"])


@workflows.command(help="Run an experiment from data to report, reusing whatever exists.")
def reproduce(
    experiment: o.Name,
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    seeds: Seeds = None,
    executor: Where = "local",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: o.Device = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    options = TrainingOptions(
        preset=preset, seed=seed, device=device, config=config, overrides=overrides or ()
    )
    if seeds is None and executor == "local" and not jobs and not scheduler:
        result = ehp_sn.reproduce(experiment, workspace=call.workspace, **options)
        call.finish(result, lambda: _print_reproduction(result, verbose))
        return
    pooled = ehp_sn.reproduce_seeds(
        experiment,
        _parse_seeds(seeds),
        executor=executor,
        jobs=jobs,
        scheduler=explicit_values(scheduler or (), {}),
        workspace=call.workspace,
        **options,
    )
    call.finish(pooled, lambda: _print_seeds(pooled))


@workflows.command(help="Train and test experiments on the first one's cases, in one report.")
def compare(
    experiments: Annotated[list[str], Argument(help="Two or more experiments on one task.")],
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    seeds: Annotated[str | None, Option(help="Several seeds, as 0,1,2.")] = None,
    device: o.Device = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    options = TrainingOptions(
        preset=preset, seed=seed, device=device, config=config, overrides=overrides or ()
    )
    result = ehp_sn.compare(
        experiments, seeds=_parse_seeds(seeds), workspace=call.workspace, **options
    )
    call.finish(result, lambda: _print_comparison(result))


@workflows.command(help="Run an experiment under every combination of some settings, over seeds.")
def sweep(
    experiment: o.Name,
    grid: Annotated[list[str], Option(help="FIELD=A,B,...; repeatable.")],
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    seeds: Seeds = None,
    executor: Where = "local",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: o.Device = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    options = TrainingOptions(
        preset=preset, seed=seed, device=device, config=config, overrides=overrides or ()
    )
    result = ehp_sn.sweep(
        experiment,
        grid_values(grid),
        seeds=_parse_seeds(seeds),
        executor=executor,
        jobs=jobs,
        scheduler=explicit_values(scheduler or (), {}),
        workspace=call.workspace,
        **options,
    )
    primary = resolve_experiment(experiment, workspace=call.workspace).file.primary_metric
    call.finish(result, lambda: _print_sweep(result, primary))
