"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

KeyringFile = Annotated[
    Path | None,
    typer.Option("--keyring", metavar="FILE", help="TOML file of keys. See `wmtrace keys`."),
]
Alpha = Annotated[
    float,
    typer.Option(metavar="A", help="The highest acceptable chance of flagging an unmarked text."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON line for each input.")]
