"""Parsing that several adapters share."""

import json
import re
from typing import Any

MYPY_STYLE_LINE = re.compile(
    r"^(?P<path>[^:\n]+\.pyi?):(?P<line>\d{1,9}): error: "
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
