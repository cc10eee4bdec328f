"""The verbs that every group has in common: list, show and inspect."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from ehp_sn import inspecting
from ehp_sn.artifacts import Kind
from ehp_sn.cli.options import Name, Target, command
from ehp_sn.configuration import Tree, validate
from ehp_sn.figures import ExportSink, FigureRequest, FigureSelection, RenderContext
from ehp_sn.references import parse_reference
from ehp_sn.workspace import Workspace


def _samples(
    samples: Annotated[int, Option(help="How many records to print.")] = 0,
    split: Annotated[str | None, Option(help="The split to print from.")] = None,
    index: Annotated[int | None, Option(help="The first record to print.")] = None,
) -> None:
    """Only its signature is used."""


def add_catalogue(app: Typer, kind: str, makes: Kind) -> None:
    @command(app, "list", f"List every {kind}.")
    def _list(workspace: Workspace) -> Tree:
        return {"action": "listed", "definitions": inspecting.list_definitions(kind, workspace)}

    @command(app, "show", f"Describe one {kind} and its fields.")
    def _show(workspace: Workspace, name: Name) -> Tree:
        return {"action": "shown", **inspecting.show_definition(kind, name, workspace, makes)}


def add_inspect(app: Typer, kind: Kind) -> None:
    more = [_samples] if kind in ("substrate", "corpus") else []

    @command(app, "inspect", f"Describe a stored {kind}, or draw a figure of it.", *more)
    def _inspect(
        workspace: Workspace,
        target: Target,
        figure: Annotated[str | None, Option(help="A figure to draw, or auto.")] = None,
        select: Annotated[list[int] | None, Option(min=0, help="A case or unit to draw.")] = None,
        output: Annotated[Path | None, Option(help="The figure's .svg, .pdf or .png file.")] = None,
        width: Annotated[float, Option(help="The figure's width in inches.")] = 7.0,
        dpi: Annotated[int, Option(help="The figure's resolution.")] = 200,
        **records: Any,
    ) -> Tree:
        artifact = workspace.open(target, kind)
        if records.keys() & {"split", "index"}:
            records["samples"] = records["samples"] or 1
        if figure is None:
            return {
                "action": "inspected",
                **inspecting.inspect(artifact, workspace=workspace, **records),
            }
        style = {"format": output.suffix[1:].lower() if output else "svg", "dpi": dpi}
        context = validate(RenderContext, style | {"width_inches": width}, "The figure's ")
        parameters = {"split": records["split"]} if "split" in records else {}
        ids = select or ([records["index"]] if "index" in records else [])
        request = FigureRequest(FigureSelection(ids=tuple(ids)) if ids else None, parameters)
        drawn = inspecting.draw(
            artifact, figure, request=request, context=context, workspace=workspace
        )
        path = output or Path(f"{parse_reference(drawn.ref).name}.svg")
        ExportSink(path).deliver(drawn)
        identities = {"identity": drawn.identity, "projection": drawn.projection_identity}
        return {"action": "exported", "ref": drawn.ref, "location": str(path), **identities}
