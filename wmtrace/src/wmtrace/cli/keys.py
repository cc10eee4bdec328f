"""`wmtrace keys new|import|list|check`. None of them prints a secret."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wmtrace
from wmtrace.cli.options import DEFAULT_KEYRING
from wmtrace.cli.output import BAD_INPUT, progress_bar, show
from wmtrace.core.errors import InputError
from wmtrace.dialects import DIALECTS

if TYPE_CHECKING:
    from wmtrace.keyring import Keyring

app = typer.Typer(help="Create, import, list and check keys.", no_args_is_help=True)

KeyringFile = Annotated[Path, typer.Option("--keyring", metavar="FILE", help="The keyring.")]
KeyId = Annotated[str, typer.Argument(metavar="ID", help="A name for the key.")]
Tokenizer = Annotated[
    str | None, typer.Option(help="The model's hub name, its folder or its tokenizer.json.")
]
Device = Annotated[
    str | None, typer.Option(help="Where the model runs, cpu or cuda, if the dialect asks.")
]
Gpu = Annotated[
    str | None, typer.Option(help="The model of GPU, such as T4 or A100, or its thread count.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any other field. May be repeated."),
]

SETTINGS_ARE_WRONG = 1


@app.command()
def new(
    key_id: KeyId,
    dialect: Annotated[str, typer.Option(help=f"One of: {', '.join(DIALECTS)}.")],
    keyring_file: KeyringFile = DEFAULT_KEYRING,
    tokenizer: Tokenizer = None,
    device: Device = None,
    gpu: Gpu = None,
    settings: Settings = None,
) -> None:
    """Add a random key to a keyring that only you can read."""
    from wmtrace.present.text import inert

    fields = _fields(settings, tokenizer=tokenizer, device=device, gpu=gpu)
    wmtrace.new_key(keyring_file, key_id, dialect, fields)
    advice = " Copy its values from there to your engine." if "tokenizer" in fields else ""
    show(inert(f'Added key "{key_id}" to {keyring_file}.{advice}'))


@app.command("import")
def import_key(
    key_id: KeyId,
    # Several words, so that Typer never quotes a stray one, which may hold the secret.
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A settings file, a model folder, JSON, or after -- the engine's command line. "
            "- reads standard input.",
        ),
    ],
    keyring_file: KeyringFile = DEFAULT_KEYRING,
    tokenizer: Tokenizer = None,
    device: Device = None,
    gpu: Gpu = None,
    dialect: Annotated[
        str | None, typer.Option(help="Only if it is not recognised from the settings.")
    ] = None,
    settings: Settings = None,
) -> None:
    """Add a key from the settings of vLLM, SGLang, transformers, MarkLLM or another engine."""
    from wmtrace.inputs.reading import decode, read_input, require_content
    from wmtrace.present.text import inert

    text = source[0] if len(source) == 1 else shlex.join(source)
    if text == "-":
        text = decode(require_content(read_input(text))).text
    fields = _fields(settings, tokenizer=tokenizer, device=device, gpu=gpu)
    key = wmtrace.import_key(keyring_file, key_id, text, fields, dialect=dialect)
    lines = [f'Added key "{key_id}" to {keyring_file}, as {key.dialect}.']
    if key.published:
        lines.append("Its secret is a published one, so anyone can make this mark.")
    check = ["keys", "check", "--sample", "FILE", "--keyring", str(keyring_file), "--key", key_id]
    lines += ["Confirm it on a text that the engine marked:", f"  wmtrace {shlex.join(check)}"]
    show(*map(inert, lines))


@app.command("list")
def list_keys(keyring_file: KeyringFile = DEFAULT_KEYRING) -> None:
    """List a keyring's keys, without their secrets."""
    _show_keys(wmtrace.load_keyring(keyring_file), {})


@app.command()
def check(
    keyring_file: KeyringFile = DEFAULT_KEYRING,
    sample: Annotated[
        str | None,
        typer.Option(
            metavar="MARKED",
            help="Text that the engine marked. Says which field to change if the key misses it, "
            "and then exits 1.",
        ),
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="ID", help="The key that should find the sample.")
    ] = None,
) -> None:
    """Try every key on this machine. Exits 2 if one cannot be tested."""
    keyring = wmtrace.load_keyring(keyring_file)
    if key and not sample:
        raise InputError("--key says whose text the sample is. Give --sample too.")
    raise typer.Exit(_check_sample(keyring, sample, key) if sample else _check_keys(keyring))


def _check_sample(keyring: "Keyring", path: str, key_id: str | None) -> int:
    from wmtrace.inputs.documents import parse_document
    from wmtrace.inputs.reading import read_input
    from wmtrace.present.diagnosis import diagnosis_lines
    from wmtrace.present.text import inert

    try:
        sample = parse_document(read_input(path), path).text
    except InputError as error:
        raise InputError(f"the sample: {error}") from None
    with progress_bar("Testing the sample"):
        diagnoses = wmtrace.check_sample(sample, keyring, key=key_id)
    for name, diagnosis in diagnoses.items():
        show(*map(inert, diagnosis_lines(name, diagnosis)))
    if any(each.as_it_stands.found and not each.changes for each in diagnoses.values()):
        return 0
    if all(each.as_it_stands.key_untestable and not each.changes for each in diagnoses.values()):
        return BAD_INPUT
    return SETTINGS_ARE_WRONG


def _check_keys(keyring: "Keyring") -> int:
    from wmtrace.analysis import check_keys
    from wmtrace.present.text import inert

    with progress_bar("Loading"):
        obstacles = check_keys(keyring)
    _show_keys(keyring, {key_id: "NO" if key_id in obstacles else "yes" for key_id in keyring})
    for key_id, obstacle in obstacles.items():
        show(inert(f'For key "{key_id}", {obstacle}'))
    return BAD_INPUT if obstacles else 0


def _fields(settings: list[str] | None, **named: str | None) -> dict[str, Any]:
    from wmtrace.keyring.creating import parse_settings

    given = {name: value for name, value in named.items() if value}
    return given | parse_settings(settings or [])


def _show_keys(keyring: "Keyring", ready: Mapping[str, str]) -> None:
    from wmtrace.present.text import inert, plain_table

    table = plain_table(
        ["Key", "Dialect", "Tokenizer", "Device", "Secret", *["Ready"] * bool(ready)]
    )
    for key_id, key in keyring.items():
        cells = [key_id, key.dialect]
        device = (getattr(key, field, None) for field in ("device", "gpu"))
        cells += [getattr(key, "tokenizer", None) or "-"]
        cells += [", ".join(str(part) for part in device if part) or "-"]
        cells += ["published" if key.published else "your own"]
        cells += [ready[key_id]] if ready else []
        table.add_row(*map(inert, cells))
    show(table)
