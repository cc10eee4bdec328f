"""`wmtrace embed`."""

from typing import Annotated, Literal

import typer

import wmtrace
from wmtrace.cli.options import KeyringFile
from wmtrace.cli.output import progress_bar


def embed(
    scheme: Annotated[Literal["kgw-toy", "unigram-toy"], typer.Option(help="The mark to make.")],
    keyring_file: KeyringFile = None,
    key: Annotated[
        str | None, typer.Option(metavar="ID", help="Needed if several keys fit the scheme.")
    ] = None,
    length: Annotated[int, typer.Option(help="Words to write.")] = 200,
    seed: Annotated[int, typer.Option(help="The same seed writes the same text.")] = 0,
) -> None:
    """Write sample text with a toy watermark, under the published demo key or your own."""
    from wmtrace.keyring import demo_keyring

    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else demo_keyring()
    with progress_bar("Writing"):
        text = wmtrace.generate_toy(keyring.select(key, dialect=scheme), length, seed=seed)
    print(text)
