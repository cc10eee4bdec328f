"""Printing a command's result, as text for people or as one JSON document."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console
from rich.table import Table

from ehp_sn.configuration import Tree
from ehp_sn.errors import EhpError
from ehp_sn.reporting import score_rows, show_number

_SCORES = ("metrics", "variants", "controls", "baselines")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _say(text: str, stderr: bool = False) -> None:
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


def _table(title: str, columns: Mapping[str, Tree]) -> None:
    table = Table(title, box=None, pad_edge=False)
    for name in columns:
        table.add_column(name.replace(": ", "\n").replace("_", "\n"), justify="right")
    for metric in next(iter(columns.values())):
        cells = (show_number(row[metric]) if metric in row else "" for row in columns.values())
        table.add_row(metric, *cells)
    # Wide enough that no number is ever shortened.
    Console(markup=False, highlight=False, width=500).print("", table)


def _print_text(result: Tree, verbose: bool) -> None:
    hidden = {*_SCORES, "action", "warnings", "regimes", "intervals", "runs", "report", "scores"}
    if "report" in result and "metrics" in result and not verbose:
        hidden |= result.keys() - {"seed", "checkpoint", "training_seconds", "artifacts"}
    elif "ref" in result:
        _say(f"{result['action'].capitalize()} {result['ref']}")
        hidden.add("ref")
    for line in _lines({key: value for key, value in result.items() if key not in hidden}):
        _say(line)
    if "model" in hidden and "variant" in result["model"]:
        _say(f"variant: {result['model']['variant']}")
    if "intervals" in result:
        names = {"mean": "mean", "95% low": "low", "95% high": "high", "seeds": "seeds"}
        summaries = result["intervals"].items()
        _table("test", {n: {m: s[key] for m, s in summaries} for n, key in names.items()})
    elif "scores" in result:
        _table("test", result["scores"])
    elif "metrics" in result:
        _table("test" if "report" in result else "metric", score_rows(result))
        for regime, results in result.get("regimes", {}).items():
            _table(regime, score_rows(results))
    if "report" in result:
        _say(f"\nReport: {result['report']}")


def print_result(result: Tree, as_json: bool, verbose: bool) -> None:
    if as_json:
        print(json.dumps({"schema_version": 1, "status": "success", **result}, indent=1))
        return
    _print_text(result, verbose)
    for warning in result["warnings"]:
        _say(f"Warning: {warning}", stderr=True)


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
        _say(f"Error ({error.code}): {error.message}", stderr=True)
