"""Printing a command's result, as text for people or as one JSON document."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console
from rich.table import Table

from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError
from ehp_sn.stages.report.scores import show_number

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str, stderr: bool = False) -> None:
    plain = _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)
    Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True).print(plain)


def _lines(tree: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from [f"{indent}{key}:", *_lines(value, indent + "  ")] if value else ()
        elif isinstance(value, list) and value and isinstance(value[0], (str, list)):
            yield from [f"{indent}{key}:", *(f"{indent}  {item}" for item in value)]
        else:
            yield f"{indent}{key}: {value}"


def print_table(title: str, columns: Mapping[str, Mapping[str, Any]]) -> None:
    table = Table(title, box=None, pad_edge=False)
    for name in columns:
        table.add_column(name.replace(": ", "\n").replace("_", "\n"), justify="right")
    for metric in next(iter(columns.values())):
        cells = (show_number(row[metric]) if metric in row else "" for row in columns.values())
        table.add_row(metric, *cells)
    # Wide enough that no number is ever shortened.
    Console(markup=False, highlight=False, width=500).print("", table)


def print_fields(fields: Mapping[str, Any]) -> None:
    for line in _lines(fields):
        say(line)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps({"schema_version": 1, "status": "success", **result}, indent=1))


def print_error(error: EhpError, as_json: bool) -> None:
    if as_json:
        failure: Tree = {
            "action": None,
            "warnings": [],
            "code": error.code,
            "message": error.message,
        }
        print(json.dumps({"schema_version": 1, "status": "error", **failure}, indent=1))
    else:
        say(f"Error ({error.code}): {error.message}", stderr=True)
