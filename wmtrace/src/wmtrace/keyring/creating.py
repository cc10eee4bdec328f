"""Adding a key to a keyring, leaving everything else in the file as it was."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random, SystemRandom
from typing import Any

import tomli_w

from wmtrace.core.errors import InputError, KeyringError
from wmtrace.core.files import write_atomically
from wmtrace.core.secrecy import MAX_KEYRING_BYTES
from wmtrace.dialects.base import KeySpec
from wmtrace.inputs.reading import read_text
from wmtrace.keyring.loading import (
    FORMAT_VERSION,
    Keyring,
    dialect_class,
    parse_tables,
    spell_out,
)

_HEADER = f"# A WMTrace keyring. Whoever reads it can forge its marks.\nversion = {FORMAT_VERSION}"


def new_key(
    path: str | os.PathLike[str],
    key_id: str,
    dialect: str,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Append a key with a random secret, creating the file if need be, with mode 0600.

    `settings` holds the key's other fields.

    >>> new_key("keys.toml", "mine", "kgw-toy", {"gamma": 0.5})
    >>> wmtrace.load_keyring("keys.toml")["mine"].gamma
    0.5
    """
    kind = dialect_class(key_id, dialect)
    given = spell_out(key_id, kind, settings or {}, Path())
    add_key(path, key_id, kind, kind.fresh_secret(SystemRandom()) | given)


def add_key(
    path: str | os.PathLike[str], key_id: str, kind: type[KeySpec], fields: Mapping[str, Any]
) -> KeySpec:
    """Paths in `fields` start from the working folder. What is stored is spelled out."""
    from filelock import FileLock

    path = Path(path)
    if kind.reads_token_ids and not fields.get("tokenizer"):
        raise KeyringError(
            f"key {key_id!r}: field 'tokenizer' is missing. Give the model's hub name, its "
            "folder or its tokenizer.json, as --tokenizer."
        )
    key = Keyring({key_id: {**fields, "dialect": kind.dialect}})[key_id]
    table = {"dialect": kind.dialect, **key.given_fields()}
    try:
        target = path.resolve()
        # Two writers that both read the old file would each drop the other's key.
        with FileLock(target.with_name(f".{target.name}.lock"), timeout=30):
            write_atomically(target, _extended(target, key_id, table).encode(), mode=0o600)
    except (InputError, KeyringError) as error:
        raise KeyringError(f"keyring {path}: {error}") from None
    except OSError as error:
        raise KeyringError(
            f"keyring {path}: it cannot be written ({error.strerror or 'locked'}) and is "
            "unchanged. Check the folder's permissions and free space."
        ) from None
    return key


def trial_table(dialect: str, tokenizer: str, seed: int) -> dict[str, Any]:
    """A key for experiments, on the engine's defaults. Anyone who knows `seed` has it."""
    kind = dialect_class(dialect, dialect)
    wanted = {"tokenizer": tokenizer, "device": "cpu"}
    settings = {name: value for name, value in wanted.items() if name in kind.model_fields}
    return {"dialect": kind.dialect, **settings, **kind.fresh_secret(Random(seed))}


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """NAME=VALUE pairs, where a value is TOML or else bare text."""
    fields: dict[str, Any] = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise KeyringError("a setting has no value. Write it as NAME=VALUE.")
        try:
            fields[name] = tomllib.loads(f"value = {value}")["value"]
        except ValueError:
            fields[name] = value
    return fields


def _extended(path: Path, key_id: str, table: Mapping[str, Any]) -> str:
    text = read_text(path, max_bytes=MAX_KEYRING_BYTES) if path.exists() else _HEADER
    if key_id in parse_tables(text):
        raise KeyringError(f"key {key_id!r} exists, and is never overwritten. Choose another id.")
    extended = f"{text.rstrip()}\n\n{tomli_w.dumps({'keys': {key_id: table}})}"
    parse_tables(extended)  # A file that lists its keys inline cannot be appended to.
    return extended
