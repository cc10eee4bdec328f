"""Reading a keyring. No message here may quote a value, since any value may be a secret."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from wmtrace.core.errors import InputError, KeyringError
from wmtrace.core.secrecy import MAX_KEYRING_BYTES, SecretMask
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.dialects.base import EngineKey, Key, KeySpec
from wmtrace.dialects.zero_width import ZeroWidthKey
from wmtrace.inputs.reading import read_text

FORMAT_VERSION = 1
MODEL_FIELDS = ("tokenizer", "proxy_model")
"""Each holds a hub name or a path."""

_DEVICE_REMEDY = (
    'Set device, or --device, to "cpu" or "cuda": where the text was generated. Their random '
    "numbers differ, so a guess would miss the mark."
)


class Keyring(Mapping[str, KeySpec]):
    """Keys by id, built from tables such as a keyring file holds.

    Relative paths of tokenizers and proxy models start from `folder`.

    >>> Keyring({"mine": {"dialect": "kgw-toy", "key": "a secret"}})["mine"].gamma
    0.25
    """

    def __init__(
        self, tables: Mapping[str, Mapping[str, Any]], folder: str | os.PathLike[str] = "."
    ) -> None:
        if not tables:
            raise KeyringError(
                "there are no keys. Add a [keys.NAME] table, or run wmtrace keys new."
            )
        self._keys = {
            key_id: _build_key(key_id, table, Path(folder)) for key_id, table in tables.items()
        }
        self._statistical = {name: key for name, key in self.items() if isinstance(key, Key)}
        self._secrets = {
            name: key.secret for name, key in self.items() if isinstance(key, ZeroWidthKey)
        }

    def __getitem__(self, key_id: str) -> KeySpec:
        return self._keys[key_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"Keyring({', '.join(self)})"

    @cached_property
    def mask(self) -> SecretMask:
        """Hides this keyring's secrets in text that is to be shown."""
        private = (key for key in self.values() if not key.published)
        return SecretMask(secret for key in private for secret in key.secret_values())

    @property
    def has_proxy_model(self) -> bool:
        return any(isinstance(key, EngineKey) and key.proxy_model for key in self.values())

    def statistical(self) -> Mapping[str, Key]:
        """The keys that score tokens."""
        return self._statistical

    def secrets(self) -> Mapping[str, bytes]:
        """The secrets of the zero-width keys."""
        return self._secrets

    def select(self, key_id: str | None, *, dialect: str | None = None) -> Any:
        """The key with this id or, given no id, the only key that fits."""
        return self[self.select_id(key_id, dialect=dialect)]

    def select_id(self, key_id: str | None, *, dialect: str | None = None) -> str:
        """With no dialect, any statistical key fits."""
        named = [name for name, key in self.items() if key.dialect == dialect]
        fitting = named if dialect else list(self._statistical)
        if key_id is None and len(fitting) == 1:
            return fitting[0]
        if key_id is not None and key_id in fitting:
            return key_id
        if not fitting:
            raise KeyringError(
                f"the keyring has no {dialect or 'statistical'} key. Add one with wmtrace keys new."
            )
        raise KeyringError(f"choose one of these keys with --key: {', '.join(fitting)}.")


def load_keyring(path: str | os.PathLike[str]) -> Keyring:
    """The keys in a TOML file. Reuse the result, since keys keep the tables that they build.

    >>> wmtrace.new_key("keys.toml", "mine", "kgw-toy")
    >>> load_keyring("keys.toml")
    Keyring(mine)
    """
    try:
        text = read_text(path, max_bytes=MAX_KEYRING_BYTES)
        return Keyring(parse_tables(text), Path(path).parent)
    except (InputError, KeyringError) as error:
        raise KeyringError(f"keyring {path}: {error}") from None


@cache
def demo_keyring() -> Keyring:
    """The toy dialects under their published keys."""
    return Keyring({f"demo-{name}": {"dialect": f"{name}-toy"} for name in ("kgw", "unigram")})


def parse_tables(text: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(re.sub("\r\n?", "\n", text))
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at [^()]*\)$", str(error))
        raise KeyringError(
            f"this is not valid TOML{place[0] if place else ''}. Write each field as "
            'name = value, put text in straight "quotes", and use each name once.'
        ) from None
    if document.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise KeyringError(
            f"this release reads only keyring version {FORMAT_VERSION}. Upgrade WMTrace."
        )
    tables = document.pop("keys", {})
    if document or not isinstance(tables, dict):
        raise KeyringError(
            f"{next(iter(document), 'keys')!r} stands outside any key. "
            "Put each key's fields under a heading such as [keys.production]."
        )
    return tables


def dialect_class(key_id: str, dialect: object) -> type[KeySpec]:
    name = str(dialect).strip().lower()
    if name not in DIALECTS:
        problem = "is missing" if dialect is None else "is not a known dialect"
        raise KeyringError(
            f"key {key_id!r}: field 'dialect' {problem}. Set it to one of: {', '.join(DIALECTS)}."
        )
    return key_class(name)


def _build_key(key_id: str, table: Mapping[str, Any], folder: Path) -> KeySpec:
    if not isinstance(table, Mapping):
        raise KeyringError(
            f"{key_id!r} is not a table. Put its fields under a heading such as [keys.production]."
        )
    fields = dict(table)
    kind = dialect_class(key_id, fields.pop("dialect", None))
    for name in MODEL_FIELDS:
        if isinstance(source := fields.get(name), str) and source:
            fields[name] = _locate(source, folder)
    try:
        return kind.model_validate(spell_out(key_id, kind, fields, folder))
    except ValidationError as error:
        # One for each field: a bad item of a list also makes the list too short.
        errors = [each for each in error.errors() if each["type"] != "default_factory_not_called"]
    problems = {each["loc"][0]: _explain(kind, each) for each in reversed(errors)}
    message = " ".join(reversed(problems.values()))
    raise KeyringError(f"key {key_id!r}: {message}{_fitting_dialect(fields, folder)}")


def spell_out(
    key_id: str, kind: type[KeySpec], fields: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    try:
        return kind.spell_out(fields, folder)
    except KeyringError as error:
        raise KeyringError(f"key {key_id!r}: {error}") from None


def _fitting_dialect(fields: Mapping[str, Any], folder: Path) -> str:
    """A hint, for settings that were pasted under the wrong dialect."""
    fitting: list[str] = []
    for kind in map(key_class, DIALECTS):
        with suppress(KeyringError, ValidationError):
            kind.model_validate(kind.spell_out(fields, folder))
            fitting.append(kind.dialect)
    if not fitting or len(fitting) > 2:
        return ""
    return f" These fields would suit the dialect {' or '.join(fitting)}."


def _locate(source: str, folder: Path) -> str:
    """An absolute path for a local model. Anything else is a hub name."""
    path = (folder / os.path.expanduser(source)).absolute()
    looks_local = source.startswith((".", "~")) or source.endswith(".json")
    return str(path) if looks_local or os.path.exists(path) else source


def _explain(kind: type[KeySpec], problem: ErrorDetails) -> str:
    field = str(problem["loc"][0])
    if problem["type"] == "missing":
        remedy = _DEVICE_REMEDY if field == "device" else "Copy it from the engine's settings."
        return f"field {field!r} is missing. {remedy}"
    if problem["type"] == "extra_forbidden":
        known = list(kind.model_fields)
        close = get_close_matches(field.lower(), known, n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        return (
            f"field {field!r} is unknown to {kind.dialect}. {hint}"
            f"Remove it, or use one of: {', '.join(known)}."
        )
    rule = re.sub(r"^(Value error,|Input|String|Tuple|Value) ", "", problem["msg"])
    return f"field {field!r} {rule.replace('tuple', 'list')}."


def marking_secret(keyring: Keyring | None, key: str | None) -> bytes | None:
    if keyring is None and key is not None:
        raise InputError("a key's id needs the keyring that holds it. Give the keyring too.")
    return keyring.select(key, dialect="zero-width").secret if keyring else None
