"""Making a key from an engine's own settings. No message here may quote them."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from wmtrace.core.errors import InputError, KeyringError
from wmtrace.core.secrecy import MAX_KEYRING_BYTES
from wmtrace.dialects.base import KeySpec
from wmtrace.inputs.reading import read_text
from wmtrace.keyring.creating import add_key
from wmtrace.keyring.loading import dialect_class
from wmtrace.keyring.recognising import recognise_dialect

_ENGINE_IN_COMMAND = re.compile(r"vllm|sglang|text-generation|trtllm|textseal|apps\.posthoc")
_WATERMARK_OPTION = re.compile(r"(?:--)?watermark(?:[-_]config\.|[-_.])([\w-]+)", re.IGNORECASE)
# In order of precedence. Servers also take the model as the word after "serve".
_TOKENIZER_OPTIONS = (
    *("--tokenizer", "--tokenizer-path", "--model", "--model-path", "--model-id"),
    *("--model.model-name", "serve"),
)
_SOURCES = "a settings file, a model folder, JSON in quotes, or the engine's command line"


class _Found(NamedTuple):
    fields: dict[str, Any]
    engine: str | None = None
    """As a command line names it."""
    tokenizer: str | None = None


def import_key(
    path: str | os.PathLike[str],
    key_id: str,
    source: str | os.PathLike[str] | Mapping[str, Any],
    settings: Mapping[str, Any] | None = None,
    *,
    dialect: str | None = None,
) -> KeySpec:
    """Append the key that an engine's settings describe to the keyring at `path`, and give it.

    `source` is a settings file, a model folder with a generation_config.json, JSON as text or
    parsed, or the engine's command line. `settings` adds what it lacks, such as `tokenizer` and
    `device`. The dialect is recognised from the settings, unless `dialect` names it.

    >>> import_key("keys.toml", "mine", '{"key": 7}', {"tokenizer": "some/model"}).dialect
    'vllm-gumbel'
    """
    try:
        found = _Found(dict(source)) if isinstance(source, Mapping) else _read(os.fspath(source))
        fields = _watermark_fields(found.fields)
        kind = dialect_class(key_id, dialect or recognise_dialect(fields, found.engine))
    except (InputError, KeyringError) as error:
        raise KeyringError(f"the settings cannot be imported: {error}") from None
    given = {"tokenizer": found.tokenizer, **fields, **(settings or {})}
    # SGLang names its algorithm beside its settings, and most engines draw alike on any device.
    unused = {"algorithm", "device", "gpu"} - set(kind.model_fields)
    given = {name: value for name, value in given.items() if name not in unused}
    return add_key(path, key_id, kind, given)


def _read(source: str) -> _Found:
    if os.path.isdir(source):
        source = os.path.join(source, "generation_config.json")
        if not os.path.exists(source):
            raise InputError("the folder has no generation_config.json. Name the settings file.")
    if not os.path.exists(source):
        return _parse(source, "there is no such file")
    text = read_text(source, max_bytes=MAX_KEYRING_BYTES)
    found = _parse(text, "the file holds neither JSON alone nor a command")
    folder = Path(source).absolute().parent
    has_tokenizer = any((folder / name).exists() for name in ("tokenizer.json", "merges.txt"))
    if has_tokenizer and "watermarking_config" in found.fields:
        return found._replace(tokenizer=str(folder))
    return found


def _parse(text: str, fault_if_neither: str) -> _Found:
    if text.lstrip().startswith("{"):
        return _Found(_parse_json(text))
    if "--" not in text and not _WATERMARK_OPTION.search(text):
        raise InputError(f"{fault_if_neither}. Give {_SOURCES}.")
    return _parse_command(text)


def _parse_json(text: str) -> dict[str, Any]:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"line \d+ column \d+", str(error))
        raise InputError(
            f"this is not valid JSON{f' (at {place[0]})' if place else ''}. Put names and text "
            'in straight "quotes", and in a shell put the whole in single ones.'
        ) from None


def _parse_command(text: str) -> _Found:
    try:
        words = shlex.split(re.sub(r"\\\r?\n", " ", text), comments=True)
    except ValueError:
        raise InputError("the command has a quote that is not closed. Paste it whole.") from None
    options: dict[str, str] = {}
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        name, equals, value = word.partition("=")
        if equals or not following.startswith("-"):
            options[name.replace("_", "-")] = value if equals else following
    fields: dict[str, Any] = {}
    for name, value in options.items():
        if option := _WATERMARK_OPTION.fullmatch(name):
            field = option[1].lower().replace("-", "_")
            fields |= _read_config(value) if field == "config" else {field: value}
    engine = _ENGINE_IN_COMMAND.search(" ".join(words))
    is_tgi = "text-generation" in text or "WATERMARK_" in text
    if not (fields or is_tgi):
        raise InputError("the command sets no watermark. Give the one that starts the engine.")
    tokenizer = next((options[name] for name in _TOKENIZER_OPTIONS if name in options), None)
    return _Found(fields, engine[0] if engine else "text-generation" if is_tgi else None, tokenizer)


def _read_config(value: str) -> dict[str, Any]:
    """SGLang's option may name a file."""
    if value.lstrip().startswith("{"):
        return _parse_json(value)
    try:
        text = read_text(os.path.expanduser(value), max_bytes=MAX_KEYRING_BYTES)
    except InputError as error:
        raise InputError(f"--watermark-config names a file, but {error}") from None
    fields = _parse_json(text)
    if not isinstance(fields, dict):
        raise InputError("--watermark-config names a file that holds no JSON object. Check it.")
    return fields


def _watermark_fields(document: dict[str, Any]) -> dict[str, Any]:
    """transformers nests them in its generation config. Null means an engine's default."""
    fields = document.get("watermarking_config", document)
    if not isinstance(fields, dict) or "transformers_version" in fields:
        raise InputError(
            "this generation config has no watermarking_config. Save the one that was passed "
            "to generate, or write the key by hand."
        )
    return {name: value for name, value in fields.items() if value is not None}
