"""The `analyze` commands."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import ehp_sn
from ehp_sn.cli import options as o
from ehp_sn.cli.call import Call
from ehp_sn.cli.viewing import add_catalogue, add_inspect, new_group
from ehp_sn.workspace.workspace import verify_inputs

Evaluation = Annotated[str, Option("--input", help="An evaluation.")]

analyze = new_group("Analyses of an evaluation's traces.")
add_catalogue(analyze, "analysis", "analysis")
add_inspect(analyze, "analysis")


@analyze.command("plan", help=o.PLAN)
@analyze.command("run", help="Analyse an evaluation.")
def plan_or_run(
    context: Context,
    analysis: o.Name,
    evaluation: Evaluation,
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
    act = ehp_sn.plan_analysis if context.info_name == "plan" else ehp_sn.analyze
    call.show_outcome(
        act(
            analysis,
            evaluation=evaluation,
            config=config,
            overrides=overrides or (),
            output=output,
            workspace=call.workspace,
        )
    )


@analyze.command("validate", help="Check a request without carrying it out.")
def validate_request(
    analysis: o.Name,
    evaluation: Evaluation,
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
    plan = ehp_sn.plan_analysis(
        analysis,
        evaluation=evaluation,
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    verify_inputs(plan, level, call.workspace)
    call.show_plan(plan, "validated")
