"""`wmtrace embed`."""

from functools import partial
from os.path import lexists
from pathlib import Path
from typing import Annotated, Literal

import typer

import wmtrace
from wmtrace.cli.options import KeyringFile
from wmtrace.cli.output import complain, progress_bar, show
from wmtrace.cli.rewriting import Output, check_paths, deliver
from wmtrace.core.errors import InputError

_ZERO_WIDTH = "zero-width"


def embed(
    scheme: Annotated[
        Literal["zero-width", "kgw-toy", "unigram-toy"], typer.Option(help="The mark to make.")
    ] = _ZERO_WIDTH,
    path: Annotated[
        str | None,
        typer.Argument(metavar="[PATH]", help="zero-width: a text, HTML or office file."),
    ] = None,
    payload: Annotated[
        str | None, typer.Option(help="zero-width: what to hide, such as a copy number.")
    ] = None,
    recipients: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="zero-width: a list of one name a line. Writes a keyed copy for each "
            "into the folder --output.",
        ),
    ] = None,
    capacity: Annotated[
        bool, typer.Option("--capacity", help="zero-width: print the largest payload that fits.")
    ] = False,
    output: Output = None,
    keyring_file: KeyringFile = None,
    key: Annotated[
        str | None, typer.Option(metavar="ID", help="Needed if several keys fit the scheme.")
    ] = None,
    length: Annotated[int, typer.Option(help="Toy schemes: words to write.")] = 200,
    seed: Annotated[int, typer.Option(help="Toy schemes: the same seed, the same text.")] = 0,
) -> None:
    """Hide a traceable payload in a document, or write sample text with a toy watermark."""
    source = path or "-"
    if recipients:
        if payload is not None or capacity or scheme != _ZERO_WIDTH:
            raise InputError("each recipient's name is the payload. Give --recipients alone.")
        _write_copies(source, recipients, output, keyring_file, key)
        return
    if scheme == _ZERO_WIDTH:
        if payload is None and not capacity:
            raise InputError("there is nothing to hide. Give --payload or --recipients.")
        check_paths(source, output)
        data = _mark(source, None if capacity else payload, keyring_file, key)
    elif path or payload is not None or capacity:
        raise InputError(f"{scheme} writes its own text and has no payload. Use zero-width.")
    else:
        from wmtrace.inputs.overwriting import check_output

        if output:
            check_output(output)
        data = _toy_text(scheme, keyring_file, key, length, seed)
    deliver(data, None if capacity else output, source)


def _mark(source: str, payload: str | None, keyring_file: Path | None, key: str | None) -> bytes:
    from wmtrace.inputs.reading import read_input
    from wmtrace.rewriting.marking import Cover

    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else None
    data = read_input(source)
    if payload is None:
        return f"Capacity: {Cover(data, source).capacity} bytes\n".encode()
    with progress_bar("Marking"):
        marked = wmtrace.embed_file(data, source, payload, keyring=keyring, key=key)
    _note_conversion(marked.converted_from)
    return marked.data


def _note_conversion(encoding: str | None) -> None:
    if encoding:
        complain(f"{encoding} cannot hold the mark, so the copy is in UTF-8.")


def _write_copies(
    source: str, listing: Path, folder: Path | None, keyring_file: Path | None, key: str | None
) -> None:
    from wmtrace.inputs.reading import read_input, refuse_keyring
    from wmtrace.present.text import counted, inert
    from wmtrace.rewriting.marking import file_names

    if keyring_file is None:
        raise InputError(
            "recipients' names are encrypted with a key. Make one with "
            "`wmtrace keys new leaks --dialect zero-width`, and give --keyring keyring.toml."
        )
    if folder is None or folder.is_file():
        raise InputError("the copies need a folder. Name one with --output.")
    check_paths(source, None)
    keyring = wmtrace.load_keyring(keyring_file)
    try:
        names = wmtrace.parse_recipients(refuse_keyring(wmtrace.read_text(listing)))
    except InputError as error:
        raise InputError(f"{listing}: {error}") from None
    make = partial(wmtrace.mark_copies, read_input(source), source, names, keyring=keyring, key=key)
    copies = make()
    existing = {name for name in file_names(source, names).values() if lexists(folder / name)}
    converted_from = None
    with progress_bar("Marking"):
        # Marking is repeatable, so the copies of an interrupted run are known by their bytes.
        for copy in make() if existing else ():
            path = folder / copy.file_name
            if path.name in existing and not (path.is_file() and path.read_bytes() == copy.data):
                raise InputError(f"{path} exists. Delete it, or choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for copy in copies:
            if copy.file_name not in existing:
                deliver(copy.data, folder / copy.file_name, source)
            converted_from = copy.converted_from
    _note_conversion(converted_from)
    show(inert(f"Wrote {counted(len(names), 'copy', 'copies')} to {folder}."))
    show(inert(f"To trace an excerpt: wmtrace inspect EXCERPT --keyring {keyring_file}"))


def _toy_text(
    scheme: str, keyring_file: Path | None, key: str | None, length: int, seed: int
) -> bytes:
    from wmtrace.keyring import demo_keyring

    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else demo_keyring()
    with progress_bar("Writing"):
        text = wmtrace.generate_toy(keyring.select(key, dialect=scheme), length, seed=seed)
    return f"{text}\n".encode()
