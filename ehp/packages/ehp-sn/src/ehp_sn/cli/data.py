"""The `data` and `tasks` commands."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ehp_sn
from ehp_sn.cli import options as o
from ehp_sn.cli.call import Call
from ehp_sn.cli.viewing import add_artifact_validation, add_catalogue, add_inspect, new_group
from ehp_sn.core.settings import explicit_values

Parents = Annotated[list[str] | None, Option("--parent", help="ROLE=REF; one for each role.")]
ReplaceIncomplete = Annotated[
    bool, Option("--replace-incomplete", help="Move aside a destination that is no artifact.")
]

data = new_group("Substrates: task-neutral structure.")
add_catalogue(data, "substrate", "substrate")
add_inspect(data, "substrate")
add_artifact_validation(data, "substrate")

tasks = new_group("Corpora: task cases built from substrates.")
add_catalogue(tasks, "task", "corpus")
add_inspect(tasks, "corpus")
add_artifact_validation(tasks, "corpus")


@data.command("plan", help=o.PLAN)
def plan_substrate(
    substrate: o.Name,
    seed: o.Seed = None,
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
    plan = ehp_sn.plan_substrate(
        substrate,
        seed=seed,
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    call.show_plan(plan)


@data.command("build", help="Build a substrate.")
def build_substrate(
    substrate: o.Name,
    seed: o.Seed = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    output: o.Output = None,
    replace_incomplete: ReplaceIncomplete = False,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    built = ehp_sn.build_substrate(
        substrate,
        seed=seed,
        replace_incomplete=replace_incomplete,
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    call.show_artifact(built)


@tasks.command("plan", help=o.PLAN)
def plan_corpus(
    task: o.Name,
    parents: Parents = None,
    seed: o.Seed = None,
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
    plan = ehp_sn.plan_corpus(
        task,
        parents=explicit_values(parents or (), {}),
        seed=seed,
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    call.show_plan(plan)


@tasks.command("build", help="Build a corpus.")
def build_corpus(
    task: o.Name,
    parents: Parents = None,
    seed: o.Seed = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    output: o.Output = None,
    replace_incomplete: ReplaceIncomplete = False,
    workspace: o.Workspace = Path(),
    style: o.Format = "text",
    quiet: o.Quiet = False,
    verbose: o.Verbose = False,
    debug: o.Debug = False,
) -> None:
    call = Call(workspace, style, quiet, verbose, debug)
    built = ehp_sn.build_corpus(
        task,
        parents=explicit_values(parents or (), {}),
        seed=seed,
        replace_incomplete=replace_incomplete,
        config=config,
        overrides=overrides or (),
        output=output,
        workspace=call.workspace,
    )
    call.show_artifact(built)
