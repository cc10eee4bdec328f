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
Concealed = Annotated[
    bool, typer.Option("--concealed", help="With --check, concealed text also exits 1.")
]
RequiredKeyringFile = Annotated[
    Path, typer.Option("--keyring", metavar="FILE", help="TOML file of keys. See `wmtrace keys`.")
]
Field = Annotated[str, typer.Option(help="The field or column that holds the text.")]
Paths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PATH...",
        help="Text, HTML, office documents, e-mail or PDF, or folders. - reads standard input.",
    ),
]
Password = Annotated[
    str | None, typer.Option(envvar="WMTRACE_PASSWORD", help="Opens encrypted payloads.")
]
