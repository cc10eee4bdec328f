"""Layered, typed settings. Where a value came from is recorded but is never part of identity."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from ehp_sn.errors import EhpError, require

# JSON-like data whose keys a user or a definition chooses, such as settings and attributes.
Tree = dict[str, Any]
Layer = tuple[str, Mapping[str, Any]]
Overrides = Sequence[str] | Mapping[str, Any]
MAX_FILE_BYTES = 1 << 20
_PATH = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*)*")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def group(name: str, members: Mapping[str, type[Settings]]) -> type[Settings]:
    """A schema whose fields are other schemas."""
    fields: Tree = {key: (schema, ...) for key, schema in members.items()}
    return create_model(name, __base__=Settings, **fields)


def schema_like(name: str, defaults: Mapping[str, Any]) -> type[Settings]:
    """A schema that declares exactly the fields of `defaults`, each with its default's type."""
    fields: Tree = {key: (type(value), value) for key, value in defaults.items()}
    return create_model(name, __base__=Settings, **fields)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def read_toml(path: Path) -> Tree:
    require(path.is_file(), f"{path} is not a file. Check the path.", "input_missing")
    message = f"{path} is over 1 MiB, so it is no configuration file. Check the path."
    require(path.stat().st_size <= MAX_FILE_BYTES, message, "parse_error")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        message = f"{path} is not UTF-8, which TOML requires. Save it as UTF-8."
        raise EhpError("parse_error", message) from error
    except (ValueError, RecursionError) as error:
        raise EhpError("parse_error", f"{path} is not valid TOML: {error}.") from error


def _parse_assignment(text: str) -> tuple[str, Any]:
    path, equals, written = (part.strip() for part in text.partition("="))
    require(equals, f"--set {text!r} has no value. Write --set FIELD=VALUE.", "parse_error")
    try:
        value = tomllib.loads(f"value = {written}")["value"]
    except (ValueError, RecursionError) as error:
        if written[:1] in "[{\"'":
            raise EhpError("parse_error", f"The value of {path} is not valid TOML.") from error
        value = written
    return path, value


def grid_values(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """From FIELD=A,B or, for values with commas of their own, FIELD=[[1, 2], [3, 4]]."""
    grid: dict[str, list[Any]] = {}
    for text in assignments:
        path, _, written = (part.strip() for part in text.partition("="))
        require(
            path not in grid, f"{path} is given twice. Give it once.", "duplicate_explicit_input"
        )
        if written.startswith("["):
            grid[path] = _parse_assignment(text)[1]
        else:
            grid[path] = [_parse_assignment(f"{path}={part}")[1] for part in written.split(",")]
    return grid


def explicit_values(overrides: Overrides, options: Mapping[str, Any]) -> Tree:
    """Merge `--set` assignments with dedicated options (those not None). No field twice."""
    pairs = (
        overrides.items() if isinstance(overrides, Mapping) else map(_parse_assignment, overrides)
    )
    values: Tree = {}
    for path, value in [*pairs, *((k, v) for k, v in options.items() if v is not None)]:
        message = f"{path!r} is not a field path. Write names joined by dots, with no indices."
        require(_PATH.fullmatch(path), message, "malformed_path")
        message = f"{path} is given twice, by --set or by its own option. Give it once."
        require(path not in values, message, "duplicate_explicit_input")
        kinds = {type(item) for item in (value if isinstance(value, list) else [value])}
        message = f"{path} must be a string, boolean, number or a flat array of one of them."
        require(len(kinds) <= 1 and kinds <= {str, bool, int, float}, message, "type_mismatch")
        values[path] = value
    return values


def _members(schema: type[Settings]) -> Iterable[tuple[str, type[Settings] | None]]:
    for name, field in schema.model_fields.items():
        kind = field.annotation
        yield name, kind if isinstance(kind, type) and issubclass(kind, Settings) else None


def _paths(schema: type[Settings], prefix: str = "") -> Iterable[str]:
    for name, member in _members(schema):
        yield from _paths(member, f"{prefix}{name}.") if member else [prefix + name]


def _nest(schema: type[Settings], values: Tree, prefix: str = "") -> Tree:
    return {
        name: _nest(member, values, f"{prefix}{name}.") if member else values[prefix + name]
        for name, member in _members(schema)
        if member or prefix + name in values
    }


def validate(schema: type[S], tree: Tree, where: str = "") -> S:
    try:
        return schema.model_validate(tree)
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(map(str, first["loc"]))
        kind = first["type"]
        code = "type_mismatch" if kind.endswith("_type") else "invalid_value"
        code = "unknown_field" if kind == "extra_forbidden" else code
        given = "" if isinstance(first["input"], dict) else f", not {first['input']!r}"
        raise EhpError(code, f"{where}{path}: {first['msg']}{given}.") from error


class Resolved(NamedTuple):
    """Validated settings, whose schema is built at run time, and the layer that set each field."""

    settings: Any
    origins: dict[str, str]


def resolve(schema: type[Settings], layers: Iterable[Layer]) -> Resolved:
    """Apply named layers, lowest first."""
    origins = dict.fromkeys(_paths(schema), "default")
    values: Tree = {}
    for origin, tree in layers:
        for path, value in flatten(tree).items():
            if path not in origins:
                endings = [known for known in origins if known.endswith(f".{path}")]
                close = endings or difflib.get_close_matches(path, origins, 1)
                hint = f"Did you mean {close[0]}?" if close else "`show` lists the fields."
                raise EhpError("unknown_field", f"{path} (from {origin}) is not a field. {hint}")
            values[path] = value
            origins[path] = origin
    return Resolved(validate(schema, _nest(schema, values)), origins)
