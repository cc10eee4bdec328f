"""The `train` commands."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import ehp_sn
from ehp_sn.cli import options as o
from ehp_sn.cli.call import Call, without
from ehp_sn.cli.viewing import add_catalogue, add_inspect, new_group
from ehp_sn.stages.run.train import validate_training

Precision = Annotated[str | None, Option(help="fp32 or bf16.")]
Resume = Annotated[str | None, Option(help="An unfinished run to continue.")]
InitFrom = Annotated[str | None, Option(help="A checkpoint to start a new run from.")]

train = new_group("Runs: training an experiment's model.")
add_catalogue(train, "experiment", "run")
add_inspect(train, "run")


def _show_with_estimate(call: Call, plan: ehp_sn.Plan) -> None:
    try:
        estimate = ehp_sn.estimate_training(plan, workspace=call.workspace)
    except ehp_sn.EhpError as error:
        # A plan may name inputs that do not exist yet.
        estimate = {"warnings": [f"Memory and time are not estimated. {error.message}"]}
    warnings = [*plan.warnings, *estimate["warnings"]]
    fields = {**plan.describe(), "estimate": without(estimate, ()), "warnings": warnings}
    call.show("planned", fields, plan.ref)


@train.command("plan", help="Resolve a request, and estimate its memory and time. Writes nothing.")
@train.command("run", help="Start a new run, or resume one.")
def plan_or_run(
    context: Context,
    experiment: o.Experiment = None,
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    device: o.Device = None,
    precision: Precision = None,
    corpus: o.Corpus = None,
    resume: Resume = None,
    init_from: InitFrom = None,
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
    act = ehp_sn.plan_training if context.info_name == "plan" else ehp_sn.train
    outcome = act(
        experiment,
        preset=preset,
        seed=seed,
        device=device,
        precision=precision,
        corpus=corpus,
        resume=resume,
        init_from=init_from,
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    if isinstance(outcome, ehp_sn.Plan) and outcome.settings:
        _show_with_estimate(call, outcome)
    else:
        call.show_outcome(outcome)


@train.command("validate", help="Check a request without carrying it out.")
def validate_request(
    experiment: o.Experiment = None,
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    device: o.Device = None,
    precision: Precision = None,
    corpus: o.Corpus = None,
    resume: Resume = None,
    init_from: InitFrom = None,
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
    plan = ehp_sn.plan_training(
        experiment,
        preset=preset,
        seed=seed,
        device=device,
        precision=precision,
        corpus=corpus,
        resume=resume,
        init_from=init_from,
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    validate_training(plan, level, call.workspace)
    call.show_plan(plan, "validated")
