"""`wmtrace clean`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wmtrace.cli.outcome import Outcome
from wmtrace.cli.output import progress_bar, show
from wmtrace.cli.rewriting import Output, check_paths, deliver
from wmtrace.core.errors import InputError
from wmtrace.core.files import rewrite

if TYPE_CHECKING:
    from wmtrace.inputs.folders import Source
    from wmtrace.rewriting.cleaning import CleanedFile


def clean(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...",
            help="A text, HTML or office file; with --in-place, several, or folders. "
            "- reads standard input.",
        ),
    ] = None,
    output: Output = None,
    in_place: Annotated[bool, typer.Option("--in-place", help="Rewrite the files.")] = False,
    anomalies: Annotated[
        bool, typer.Option("--anomalies", help="Also remove unexplained characters.")
    ] = False,
    visible: Annotated[
        bool,
        typer.Option("--visible", help="Write only the text that a reader sees, as plain text."),
    ] = False,
) -> None:
    """Remove hidden payloads and nothing else, and say what was removed."""
    from wmtrace.inputs.folders import walk
    from wmtrace.rewriting.cleaning import clean_file

    paths = paths or ["-"]
    if in_place and (output or "-" in paths):
        raise InputError("--in-place rewrites named files. Name some, and leave out --output.")
    if in_place and visible:
        raise InputError("--visible would replace a document by plain text. Use --output.")
    if not in_place and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise InputError("several files have no one output. Name one, or add --in-place.")
    check_paths(paths[0], output)
    outcome = Outcome()
    for source in walk(paths):
        try:
            with progress_bar("Cleaning"):
                if visible:
                    cleaned = _visible(source)
                else:
                    cleaned = clean_file(source.data(), source.name, anomalies=anomalies)
            if not in_place:
                deliver(cleaned.data, output, source.name)
            elif cleaned.removed:
                _rewrite(source, cleaned.data)
        except InputError as error:
            outcome.add_failure(source, error, skipped=source.may_skip(error))
            continue
        # An empty file must not let a folder pass in which all else was skipped.
        if cleaned.data or cleaned.removed:
            outcome.add()
        if not visible and (cleaned.removed or cleaned.concealed_left or source.named):
            _report(source.name, cleaned)
        for place, reason in cleaned.unread:
            outcome.add_unread(place, reason, source.name)
    raise typer.Exit(outcome.exit_code())


def _visible(source: "Source") -> "CleanedFile":
    from wmtrace.rewriting.cleaning import CleanedFile, visible_text

    document = source.read()
    text = visible_text(document)
    return CleanedFile(text.encode(errors="replace"), [], 0, unread=document.unread)


def _rewrite(source: "Source", data: bytes) -> None:
    if source.leaves_folder:
        raise InputError("this links to a marked file outside the folder. Name it to clean it.")
    try:
        rewrite(Path(source.name), data)
    except OSError as error:
        raise InputError(
            f"it cannot be rewritten ({error.strerror}). Check its permissions and the free space."
        ) from None


def _report(name: str, cleaned: "CleanedFile") -> None:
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
    if cleaned.concealed_left:
        left = f"Concealed passages left as they are: {cleaned.concealed_left:,}."
        show(inert(f"{left} --visible writes the text without them."), stderr=True)
