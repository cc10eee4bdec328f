"""`wmtrace clean`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wmtrace.cli.output import BAD_INPUT, complain, progress_bar, show
from wmtrace.cli.rewriting import Output, check_input, deliver
from wmtrace.core.errors import InputError

if TYPE_CHECKING:
    from wmtrace.characters import Cleaned


def clean(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...",
            help="A text or source file; with --in-place, several, or folders. "
            "- reads standard input.",
        ),
    ] = None,
    output: Output = None,
    in_place: Annotated[bool, typer.Option("--in-place", help="Rewrite the files.")] = False,
    anomalies: Annotated[
        bool, typer.Option("--anomalies", help="Also remove unexplained characters.")
    ] = False,
) -> None:
    """Remove hidden payloads and nothing else, and say what was removed."""
    from wmtrace.documents import walk
    from wmtrace.rewriting import clean_file

    paths = paths or ["-"]
    if in_place and (output or "-" in paths):
        raise InputError("--in-place rewrites named files. Name some, and leave out --output.")
    if not in_place and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise InputError("several files have no one output. Name one, or add --in-place.")
    check_input(paths[0], output)
    status = 0
    for source in walk(paths):
        try:
            with progress_bar("Cleaning"):
                data, cleaned = clean_file(source.data(), source.name, anomalies=anomalies)
            if cleaned.removed or not in_place:
                deliver(data, Path(source.name) if in_place else output, source.name)
        except InputError as error:
            complain(f"{source.name}: {'skipped: ' if source.may_skip(error) else ''}{error}")
            status = status if source.may_skip(error) else BAD_INPUT
            continue
        if cleaned.removed or source.named:
            _report(source.name, cleaned)
    raise typer.Exit(status)


def _report(name: str, cleaned: "Cleaned") -> None:
    from wmtrace.present.findings import findings_table
    from wmtrace.present.text import inert

    name = "standard input" if name == "-" else name
    if cleaned.removed:
        show(inert(f"{name}: removed"), findings_table(cleaned.removed), stderr=True)
    else:
        show(inert(f"{name}: nothing was removed."), stderr=True)
    if cleaned.anomalies_left:
        left = f"Anomalies left as they are: {cleaned.anomalies_left:,}. --anomalies removes them."
        show(inert(left), stderr=True)
