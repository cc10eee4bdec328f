"""Findings as plain JSON values, bounded in number and size."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NotRequired, TypedDict, cast
from unicodedata import name

from wmtrace.characters.findings import Finding, FindingClass, pairs
from wmtrace.characters.unicode.tables import INVISIBLE, ODD_SPACE, TRAITS
from wmtrace.characters.unicode.uses import DESCRIPTIONS, Use
from wmtrace.core.lines import lines_and_columns

MOST_RECORDS = 200
MOST_OCCURRENCES = 25
LONGEST_PAYLOAD = 16_384
_NAMED_CHARACTERS = 6
_KINDS = {use: use.name.lower().replace("_", "-") for use in Use}

FindingRecord = TypedDict(
    "FindingRecord",
    {
        "kind": str,
        "class": str,
        "start": int,
        "end": int,
        "count": int,
        "payload": str | None,
        "description": str,
        "line": NotRequired[int],
        "column": NotRequired[int],
        "characters": NotRequired[list[str]],
        "key_id": NotRequired[str],
        "recipient": NotRequired[str],
        "place": NotRequired[str],
        "encrypted": NotRequired[bool],
        "hexadecimal": NotRequired[bool],
        "verified": NotRequired[bool],
        "truncated": NotRequired[bool],
    },
)
"""One of `result["findings"]`. docs/characters.md describes the fields."""


def occurrences(finding: Finding) -> int:
    return 1 if finding.whole else len(finding.spans)


def of_findings(findings: Iterable[Finding], text: str) -> list[FindingRecord]:
    """The findings that matter most, and every distinct one before any repeat."""
    ranked = sorted(findings, key=_rank)[:MOST_RECORDS]
    share = min(MOST_OCCURRENCES, MOST_RECORDS // max(1, len(ranked)))
    return [record for finding in ranked for record in islice(_records(finding, text), share)]


def of_use(use: Use, first: int, count: int) -> FindingRecord:
    return {
        "kind": _KINDS[use],
        "class": "legitimate",
        "start": first,
        "end": first + 1,
        "payload": None,
        "description": DESCRIPTIONS[use],
        "count": count,
    }


def locate(found: list[FindingRecord], text: str) -> list[FindingRecord]:
    """The records in order, with lines and columns counted from 1."""
    found = sorted(found, key=lambda record: record["start"])
    places = lines_and_columns(text, (record["start"] for record in found))
    for record, (line, column) in zip(found, places, strict=True):
        record["line"] = line
        record["column"] = column
    return found


def _rank(finding: Finding) -> tuple[bool, int, bool]:
    order = list(FindingClass).index(finding.category)
    return "key_id" not in finding.details, order, finding.payload is None


def _records(finding: Finding, text: str) -> Iterator[FindingRecord]:
    spans = finding.spans
    payload = finding.payload
    shared = {
        "kind": finding.kind,
        "class": finding.category.value,
        "payload": payload and payload[:LONGEST_PAYLOAD],
        "description": finding.description,
        **finding.details,
    }
    if payload and len(payload) > LONGEST_PAYLOAD:
        shared["truncated"] = True
    if finding.whole:
        first = "".join(text[start : min(end, start + 64)] for start, end in pairs(spans[:64]))
        place = {"start": int(spans[0, 0]), "end": int(spans[-1, 1]), "count": len(spans)}
        yield cast("FindingRecord", shared | place | {"characters": _names(first)})
        return
    for start, end in pairs(spans[:MOST_OCCURRENCES]):
        place = {"start": start, "end": end, "count": len(spans)}
        characters = _names(text[start : min(end, start + 256)])
        yield cast("FindingRecord", shared | place | {"characters": characters})


def _names(sample: str) -> list[str]:
    """The characters at fault: the hidden ones, or else those of the rarer script."""
    distinct = list(dict.fromkeys(sample))
    chosen = [each for each in distinct if TRAITS[ord(each)] & (INVISIBLE | ODD_SPACE)]
    if not chosen and not sample.isascii():
        mostly_ascii = 2 * sum(map(str.isascii, sample)) >= len(sample) or len(sample) > 24
        chosen = [each for each in distinct if each.isascii() != mostly_ascii] or distinct
    return [f"U+{ord(each):04X} {name(each, '')}".strip() for each in chosen[:_NAMED_CHARACTERS]]
