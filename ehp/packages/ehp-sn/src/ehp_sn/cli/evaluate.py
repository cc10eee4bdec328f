"""The `evaluate` commands."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import ehp_sn
from ehp_sn.cli import options as o
from ehp_sn.cli.call import Call
from ehp_sn.cli.viewing import add_catalogue, add_inspect, new_group
from ehp_sn.stages.evaluation import validate_evaluation

Checkpoint = Annotated[str, Option(help="checkpoint:runs/ID/best, or a run.")]
Regime = Annotated[str | None, Option(help="test (the default), or one from `show`.")]
MaxCases = Annotated[int | None, Option(help="Score only so many, as a diagnostic.")]
Lesions = Annotated[
    list[str] | None, Option("--lesion", help="Units to silence, as structure=0,3,8-11.")
]

evaluate = new_group("Evaluations: scoring a checkpoint.")
add_catalogue(evaluate, "experiment", "evaluation")
add_inspect(evaluate, "evaluation")


@evaluate.command("plan", help=o.PLAN)
@evaluate.command("run", help="Score a checkpoint.")
def plan_or_run(
    context: Context,
    checkpoint: Checkpoint,
    experiment: o.Experiment = None,
    regime: Regime = None,
    corpus: o.Corpus = None,
    seed: o.Seed = None,
    device: o.Device = None,
    max_cases: MaxCases = None,
    lesions: Lesions = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    output: o.Output = None,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    act = ehp_sn.plan_evaluation if context.info_name == "plan" else ehp_sn.evaluate
    call.show_outcome(
        act(
            experiment,
            checkpoint=checkpoint,
            regime=regime,
            corpus=corpus,
            seed=seed,
            device=device,
            max_cases=max_cases,
            lesions=lesions or (),
            config=config,
            overrides=overrides or (),
            output=output,
            workspace=call.workspace,
        )
    )


@evaluate.command("validate", help="Check a request without carrying it out.")
def validate_request(
    checkpoint: Checkpoint,
    experiment: o.Experiment = None,
    regime: Regime = None,
    corpus: o.Corpus = None,
    seed: o.Seed = None,
    device: o.Device = None,
    max_cases: MaxCases = None,
    lesions: Lesions = None,
    level: o.RequestLevel = "config",
    config: o.Config = None,
    overrides: o.Overrides = None,
    output: o.Output = None,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    plan = ehp_sn.plan_evaluation(
        experiment,
        checkpoint=checkpoint,
        regime=regime,
        corpus=corpus,
        seed=seed,
        device=device,
        max_cases=max_cases,
        lesions=lesions or (),
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    validate_evaluation(plan, level, call.workspace)
    call.show_plan(plan, "validated")


@evaluate.command("export", help="Write the model's activations on an evaluation's first cases.")
def export(
    target: o.Target,
    output: Annotated[str, Option(help="The .nc (xarray) or .csv (pandas) file to write.")],
    variable: Annotated[str | None, Option(help="Only this one. A .csv needs it.")] = None,
    cases: Annotated[int, Option(help="How many cases.")] = 8,
    overwrite: o.Overwrite = False,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    path = ehp_sn.export_activations(
        target,
        output,
        variable=variable,
        cases=cases,
        overwrite=overwrite,
        workspace=call.workspace,
    )
    call.show("exported", {"location": str(path)})
