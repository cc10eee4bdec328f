"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wmtrace
from wmtrace.cli.output import complain

if TYPE_CHECKING:
    from wmtrace.keyring import Keyring

DEFAULT_KEYRING = Path("keyring.toml")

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


def optional_keyring(path: Path | None) -> "Keyring | None":
    """`wmtrace keys` writes to a default file, so users expect that one to be read unasked."""
    if path:
        return wmtrace.load_keyring(path)
    if DEFAULT_KEYRING.is_file():
        complain(f"{DEFAULT_KEYRING} is here but is not used. Add --keyring {DEFAULT_KEYRING}.")
    return None
