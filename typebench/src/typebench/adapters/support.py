"""Parsing that several adapters share."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from typebench.contracts.storage import read_toml
from typebench.contracts.work import CheckConfig, Configuration

MYPY_STYLE_LINE = re.compile(
    r"^(?P<path>[^:\n]+\.pyi?):(?P<line>\d{1,9})(?::\d+)*: error: "
    r"(?P<message>.*?)(?:  \[(?P<code>[\w-]+)\])?$",
    re.MULTILINE,
)


def coerce_count(value: object) -> int | None:
    return value if type(value) is int else None


def find_count(pattern: str, text: str) -> int | None:
    """The number at `#` in the pattern's last match; summaries come after diagnostics."""
    found = re.findall(pattern.replace("#", r"(\d[\d,]{0,15})"), text, re.MULTILINE)
    return int(found[-1].replace(",", "")) if found else None


def has_line(pattern: str, text: str) -> bool:
    """Whether a line starts so. Further along, the words could be the user's own."""
    return re.search(f"^{pattern}", text, re.MULTILINE) is not None


def last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]


def json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def mypy_style_counts(stdout: str) -> tuple[int | None, int | None]:
    summary = last_line(stdout)
    if (files := find_count(r"^Success: no issues found in # source file", summary)) is not None:
        return 0, files
    return find_count(r"^Found # error", summary), find_count(r"\(checked # source file", summary)


def tool_table(folder: Path, tool: str) -> dict[str, Any] | None:
    """`[tool.NAME]` of the folder's pyproject.toml."""
    file = folder / "pyproject.toml"
    return read_toml(file).get("tool", {}).get(tool) if file.is_file() else None


def own_or_pyproject(folder: Path, tool: str) -> tuple[str, dict[str, Any] | None]:
    """The file's name and the settings, from NAME.toml or else from pyproject.toml."""
    if (file := folder / f"{tool}.toml").is_file():
        return file.name, read_toml(file)
    return "pyproject.toml", tool_table(folder, tool)


def listed(value: str | list[str] | None) -> tuple[str, ...]:
    """A setting that may be a list, or one string with commas."""
    items = value.split(",") if isinstance(value, str) else value or ()
    return tuple(item.strip() for item in items if item.strip())


def glob_patterns(globs: list[str] | None) -> tuple[str, ...]:
    """Regular expressions for the paths that these globs match, and all that is under them."""
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    patterns: list[str] = []
    for glob in globs or ():
        pieces = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").strip("/"))
        body = "".join(wildcards.get(piece, re.escape(piece)) for piece in pieces)
        patterns.append(f"^{body}(?:/|$)")
    return tuple(patterns)


def mypy_style_configuration(file: str, table: Mapping[str, Any]) -> Configuration:
    exclude = table.get("exclude") or ()
    return Configuration(
        file,
        targets=tuple(
            t for key in ("files", "packages", "modules") for t in listed(table.get(key))
        ),
        excluded=(exclude.strip(),) if isinstance(exclude, str) else tuple(exclude),
        plugins=listed(table.get("plugins")),
        sets_python_version="python_version" in table,
    )


def version_option(option: str, config: CheckConfig) -> list[str]:
    """For a run as configured: the target Python, unless the configuration has its own."""
    if config.configuration and config.configuration.sets_python_version:
        return []
    return [option, config.python_version]
