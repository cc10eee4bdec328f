"""The `report` commands."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ehp_sn
from ehp_sn.cli import options as o
from ehp_sn.cli.call import Call
from ehp_sn.cli.viewing import add_artifact_validation, add_inspect, new_group

Inputs = Annotated[list[str], Option("--input", help="An evaluation or analysis; repeatable.")]

report = new_group("Reports: results as one HTML file.")
add_inspect(report, "report")
add_artifact_validation(report, "report")


@report.command("plan", help=o.PLAN)
def plan(
    inputs: Inputs,
    output: o.Output = None,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    call.show_plan(ehp_sn.plan_report(inputs, output=output, workspace=call.workspace))


@report.command("build", help="Build a report.")
def build(
    inputs: Inputs,
    output: o.Output = None,
    overwrite: o.Overwrite = False,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    built = ehp_sn.build_report(
        inputs, output=output, overwrite=overwrite, workspace=call.workspace
    )
    call.show_artifact(built)


@report.command("export", help="Copy a report's HTML file to a place of your choice.")
def export(
    target: o.Target,
    output: Annotated[str, Option(help="The .html file to write.")],
    overwrite: o.Overwrite = False,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    path = ehp_sn.export_report(target, output, overwrite=overwrite, workspace=call.workspace)
    call.show("exported", {"location": str(path)})
