"""`wmtrace keys new|list|check`. None of them prints a secret."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wmtrace
from wmtrace.cli.output import BAD_INPUT, progress_bar, show
from wmtrace.dialects import DIALECTS

if TYPE_CHECKING:
    from wmtrace.keyring import Keyring

app = typer.Typer(help="Create, list and check keys.", no_args_is_help=True)

DEFAULT_FILE = Path("keyring.toml")
KeyringFile = Annotated[Path, typer.Option("--keyring", metavar="FILE", help="The keyring.")]


@app.command()
def new(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="A name for the key.")],
    dialect: Annotated[str, typer.Option(help=f"One of: {', '.join(DIALECTS)}.")],
    keyring_file: KeyringFile = DEFAULT_FILE,
    tokenizer: Annotated[
        str | None, typer.Option(help="The model's hub name, its folder or its tokenizer.json.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Where the model runs, cpu or cuda, if the dialect asks.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any other field. May be repeated."),
    ] = None,
) -> None:
    """Add a random key to a keyring that only you can read."""
    from wmtrace.keyring.creating import parse_settings
    from wmtrace.present.text import inert

    named = {"tokenizer": tokenizer, "device": device}
    fields = {name: value for name, value in named.items() if value} | parse_settings(
        settings or []
    )
    wmtrace.new_key(keyring_file, key_id, dialect, fields)
    advice = " Copy its values from there to your engine." if "tokenizer" in fields else ""
    show(inert(f'Added key "{key_id}" to {keyring_file}.{advice}'))


@app.command("list")
def list_keys(keyring_file: KeyringFile = DEFAULT_FILE) -> None:
    """List a keyring's keys, without their secrets."""
    _show_keys(wmtrace.load_keyring(keyring_file), {})


@app.command()
def check(keyring_file: KeyringFile = DEFAULT_FILE) -> None:
    """Try every key on this machine. Exits 2 if one cannot be tested."""
    from wmtrace.analysis import check_keys
    from wmtrace.present.text import inert

    keyring = wmtrace.load_keyring(keyring_file)
    with progress_bar("Loading"):
        obstacles = check_keys(keyring)
    _show_keys(keyring, {key_id: "NO" if key_id in obstacles else "yes" for key_id in keyring})
    for key_id, obstacle in obstacles.items():
        show(inert(f'For key "{key_id}", {obstacle}'))
    raise typer.Exit(BAD_INPUT if obstacles else 0)


def _show_keys(keyring: "Keyring", ready: Mapping[str, str]) -> None:
    from wmtrace.present.text import inert, plain_table

    table = plain_table(
        ["Key", "Dialect", "Tokenizer", "Device", "Secret", *["Ready"] * bool(ready)]
    )
    for key_id, key in keyring.items():
        cells = [key_id, key.dialect]
        cells += [getattr(key, field, None) or "-" for field in ("tokenizer", "device")]
        cells += ["published" if key.published else "your own"]
        cells += [ready[key_id]] if ready else []
        table.add_row(*map(inert, cells))
    show(table)
