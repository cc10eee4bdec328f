"""The verbs that the groups have in common: list, show, inspect and validate."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

import ehp_sn
from ehp_sn.cli import options as o
from ehp_sn.cli.call import Call
from ehp_sn.core.references import parse_reference
from ehp_sn.core.settings import validate
from ehp_sn.figures import ExportSink, FigureRequest, FigureSelection, RenderContext
from ehp_sn.store.artifact import Kind
from ehp_sn.workflows.inspect import list_definitions, show_definition, validate_artifact


def new_group(about: str) -> Typer:
    return Typer(help=about, no_args_is_help=True, rich_markup_mode=None)


def add_catalogue(group: Typer, kind: str, makes: Kind) -> None:
    @group.command("list", help=f"List every {kind}.")
    def list_all(
        workspace: o.Workspace = Path(),
        style: o.Format = "text",
        quiet: o.Quiet = False,
        verbose: o.Verbose = False,
        debug: o.Debug = False,
    ) -> None:
        call = Call(workspace, style, quiet, verbose, debug)
        call.show("listed", {"definitions": list_definitions(kind, call.workspace)})

    @group.command("show", help=f"Describe one {kind} and its fields.")
    def show(
        name: o.Name,
        workspace: o.Workspace = Path(),
        style: o.Format = "text",
        quiet: o.Quiet = False,
        verbose: o.Verbose = False,
        debug: o.Debug = False,
    ) -> None:
        call = Call(workspace, style, quiet, verbose, debug)
        view = show_definition(kind, name, call.workspace, makes)
        call.show("shown", view, view["ref"])


def add_inspect(group: Typer, kind: Kind) -> None:
    @group.command("inspect", help=f"Describe a stored {kind}, or draw a figure of it.")
    def inspect(
        target: o.Target,
        samples: Annotated[int, Option(help="For data: how many records to print.")] = 0,
        split: Annotated[str | None, Option(help="For data: the split to print from.")] = None,
        index: Annotated[int | None, Option(help="For data: the first record to print.")] = None,
        figure: Annotated[str | None, Option(help="A figure to draw, or auto.")] = None,
        select: Annotated[list[int] | None, Option(min=0, help="A case or unit to draw.")] = None,
        output: Annotated[Path | None, Option(help="The figure's .svg, .pdf or .png file.")] = None,
        width: Annotated[float, Option(help="The figure's width in inches.")] = 7.0,
        dpi: Annotated[int, Option(help="The figure's resolution.")] = 200,
        workspace: o.Workspace = Path(),
        style: o.Format = "text",
        quiet: o.Quiet = False,
        verbose: o.Verbose = False,
        debug: o.Debug = False,
    ) -> None:
        call = Call(workspace, style, quiet, verbose, debug)
        artifact = call.workspace.open(target, kind)
        if figure is None:
            samples = samples or int(split is not None or index is not None)
            view = ehp_sn.inspect(
                artifact, samples=samples, split=split, index=index or 0, workspace=call.workspace
            )
            call.show_view("inspected", artifact, view)
            return
        look = {"format": output.suffix[1:].lower() if output else "svg", "dpi": dpi}
        context = validate(RenderContext, look | {"width_inches": width}, "The figure's ")
        ids = tuple(select or (() if index is None else (index,)))
        selection = FigureSelection(ids=ids) if ids else None
        request = FigureRequest(selection, {"split": split} if split else {})
        drawn = ehp_sn.draw(
            artifact, figure, request=request, context=context, workspace=call.workspace
        )
        path = output or Path(f"{parse_reference(drawn.ref).name}.svg")
        ExportSink(path).deliver(drawn)
        identities = {"identity": drawn.identity, "projection": drawn.projection_identity}
        call.show("exported", {"location": str(path), **identities}, drawn.ref)


def add_artifact_validation(group: Typer, kind: Kind) -> None:
    @group.command("validate", help=f"Check a stored {kind} against its manifest and contract.")
    def validate_stored(
        target: o.Target,
        level: Annotated[
            Literal["manifest", "quick", "sample", "full"],
            Option(help="manifest: sizes. quick or sample: digests, some records. full: all."),
        ] = "quick",
        workspace: o.Workspace = Path(),
        style: o.Format = "text",
        quiet: o.Quiet = False,
        verbose: o.Verbose = False,
        debug: o.Debug = False,
    ) -> None:
        call = Call(workspace, style, quiet, verbose, debug)
        artifact = call.workspace.open(target, kind)
        validate_artifact(artifact, level)
        call.show("validated", {"identity": artifact.identity}, artifact.ref)
