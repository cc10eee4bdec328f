"""Removing what the inspector finds, and nothing else."""

from dataclasses import dataclass
from heapq import merge
from io import StringIO
from itertools import repeat

from wmtrace.characters import records
from wmtrace.characters.codecs.base import Secrets
from wmtrace.characters.findings import Finding, FindingClass, pairs
from wmtrace.characters.inspection import check_text
from wmtrace.characters.survey import survey

_MOST_PASSES = 8


@dataclass(frozen=True)
class Cleaned:
    text: str
    removed: list[records.FindingRecord]
    """Findings, as the inspector lists them."""
    anomalies_left: int


def clean(text: str, *, anomalies: bool = False) -> str:
    """`text` without its payloads and, on request, its anomalies."""
    return clean_with_report(text, anomalies=anomalies).text


def clean_with_report(text: str, *, anomalies: bool = False) -> Cleaned:
    check_text(text)
    unwanted = {FindingClass.PAYLOAD, FindingClass.ANOMALY} if anomalies else {FindingClass.PAYLOAD}
    removed: list[records.FindingRecord] = []
    found: list[Finding] = []
    # Removing one mark can reveal another. Anomalies wait until no payload is left: a legitimate
    # joiner looks stray while a payload stands between it and its letter.
    for _ in range(_MOST_PASSES):
        found = survey(text, Secrets({}, None)).findings
        chosen = [finding for finding in found if finding.category is FindingClass.PAYLOAD]
        chosen = chosen or [finding for finding in found if finding.category in unwanted]
        if not chosen or (rewritten := _without(text, chosen)) == text:
            break
        removed += records.locate(records.of_findings(chosen, text), text)
        text = rewritten
    left = (finding for finding in found if finding.category is FindingClass.ANOMALY)
    return Cleaned(text, removed, sum(map(records.occurrences, left)))


def _without(text: str, findings: list[Finding]) -> str:
    result, done = StringIO(newline=""), 0
    edits = (zip(pairs(each.spans), repeat(index)) for index, each in enumerate(findings))
    for (start, end), index in merge(*edits):
        if start >= done:
            result.write(text[done:start])
            result.write(findings[index].restore(text[start:end]))
            done = end
    result.write(text[done:])
    return result.getvalue()
