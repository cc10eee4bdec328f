"""Findings as plain JSON values, bounded in number and size."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from unicodedata import name

from wmtrace.characters.findings import Class, Finding, pairs
from wmtrace.characters.repertoire import INVISIBLE, ODD_SPACE, TRAITS
from wmtrace.characters.uses import DESCRIPTIONS, Use
from wmtrace.core.lines import lines_and_columns

MOST_ENTRIES = 200
MOST_OCCURRENCES = 25
LONGEST_PAYLOAD = 16_384
_NAMED_CHARACTERS = 6

Entry = dict[str, Any]


def occurrences(finding: Finding) -> int:
    return 1 if finding.whole else len(finding.spans)


def entries(findings: Iterable[Finding], text: str) -> list[Entry]:
    """The findings that matter most, and every distinct one before any repeat."""
    ranked = sorted(findings, key=_rank)[:MOST_ENTRIES]
    share = min(MOST_OCCURRENCES, MOST_ENTRIES // max(1, len(ranked)))
    return [entry for finding in ranked for entry in islice(_entries(finding, text), share)]


def legitimate_entry(use: Use, first: int, count: int) -> Entry:
    return {
        "kind": use.name.lower().replace("_", "-"),
        "class": Class.LEGITIMATE.value,
        "start": first,
        "end": first + 1,
        "payload": None,
        "description": DESCRIPTIONS[use],
        "count": count,
    }


def locate(found: list[Entry], text: str) -> list[Entry]:
    """The entries in order, with lines and columns counted from 1."""
    found = sorted(found, key=lambda entry: entry["start"])
    places = lines_and_columns(text, (entry["start"] for entry in found))
    for entry, place in zip(found, places, strict=True):
        entry["line"], entry["column"] = place
    return found


def _rank(finding: Finding) -> tuple[bool, int, bool]:
    order = list(Class).index(finding.category)
    return "key_id" not in finding.details, order, finding.payload is None


def _entries(finding: Finding, text: str) -> Iterator[Entry]:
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
        yield shared | place | {"characters": _names(first)}
        return
    for start, end in pairs(spans[:MOST_OCCURRENCES]):
        place = {"start": start, "end": end, "count": len(spans)}
        yield shared | place | {"characters": _names(text[start : min(end, start + 256)])}


def _names(sample: str) -> list[str]:
    """The characters at fault: the hidden ones, or else those of the rarer script."""
    distinct = list(dict.fromkeys(sample))
    chosen = [each for each in distinct if TRAITS[ord(each)] & (INVISIBLE | ODD_SPACE)]
    if not chosen and not sample.isascii():
        mostly_ascii = 2 * sum(map(str.isascii, sample)) >= len(sample) or len(sample) > 24
        chosen = [each for each in distinct if each.isascii() != mostly_ascii] or distinct
    return [f"U+{ord(each):04X} {name(each, '')}".strip() for each in chosen[:_NAMED_CHARACTERS]]
