"""`wmtrace embed`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import wmtrace
from wmtrace.cli.options import KeyringFile
from wmtrace.cli.output import complain, progress_bar
from wmtrace.cli.rewriting import Output, check_paths, deliver
from wmtrace.core.errors import InputError

_ZERO_WIDTH = "zero-width"


def embed(
    scheme: Annotated[
        Literal["zero-width", "kgw-toy", "unigram-toy"], typer.Option(help="The mark to make.")
    ] = _ZERO_WIDTH,
    path: Annotated[
        str | None,
        typer.Argument(metavar="[PATH]", help="zero-width: the text to mark, or standard input."),
    ] = None,
    payload: Annotated[
        str | None, typer.Option(help="zero-width: what to hide, such as a copy number.")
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
    """Hide a traceable payload in a text, or write sample text with a toy watermark."""
    source = path or "-"
    if scheme == _ZERO_WIDTH:
        if payload is None and not capacity:
            raise InputError("there is nothing to hide. Give --payload, or ask for --capacity.")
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
    from wmtrace import characters
    from wmtrace.inputs.reading import read_input
    from wmtrace.rewriting import encode_marked, open_cover

    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else None
    cover = open_cover(read_input(source), source)
    if payload is None:
        return f"Capacity: {characters.capacity(cover.text)} bytes\n".encode()
    with progress_bar("Marking"):
        marked = wmtrace.embed(cover.text, payload, keyring=keyring, key=key)
    data, converted = encode_marked(cover, marked)
    if converted:
        complain(f"{cover.encoding} cannot hold the mark, so the copy is in UTF-8.")
    return data


def _toy_text(
    scheme: str, keyring_file: Path | None, key: str | None, length: int, seed: int
) -> bytes:
    from wmtrace.keyring import demo_keyring

    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else demo_keyring()
    with progress_bar("Writing"):
        text = wmtrace.generate_toy(keyring.select(key, dialect=scheme), length, seed=seed)
    return f"{text}\n".encode()
