"""Removing what the inspector finds, and nothing else."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from heapq import merge
from io import StringIO
from itertools import repeat

from wmtrace.characters import records
from wmtrace.characters.codecs.base import Secrets
from wmtrace.characters.findings import Finding, FindingClass, pairs
from wmtrace.characters.inspection import check_text
from wmtrace.characters.survey import survey
from wmtrace.core.edits import Edit

_MOST_PASSES = 8


@dataclass(frozen=True)
class Cleaned:
    text: str
    removed: list[records.FindingRecord]
    """Findings, as the inspector lists them."""
    anomalies_left: int


def clean(text: str, *, anomalies: bool = False) -> str:
    """`text` without its payloads and, on request, its anomalies.

    >>> clean(wmtrace.embed("The board met.", "copy 7"))
    'The board met.'
    """
    return clean_with_report(text, anomalies=anomalies).text


def clean_with_report(
    text: str, *, anomalies: bool = False, apply: Callable[[Iterable[Edit]], str] | None = None
) -> Cleaned:
    """`apply` makes the edits elsewhere, such as in a document's markup, and gives its new text."""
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
        if not chosen:
            break
        edits = _edits(text, chosen)
        if (rewritten := apply(edits) if apply else _edited(text, edits)) == text:
            break
        removed += records.locate(records.of_findings(chosen, text), text)
        text = rewritten
    left = (finding for finding in found if finding.category is FindingClass.ANOMALY)
    return Cleaned(text, removed, sum(map(records.occurrences, left)))


def _edits(text: str, findings: list[Finding]) -> Iterator[Edit]:
    done = 0
    spans = (zip(pairs(each.spans), repeat(index)) for index, each in enumerate(findings))
    for (start, end), index in merge(*spans):
        if start >= done:
            yield start, end, findings[index].restore(text[start:end])
            done = end


def _edited(text: str, edits: Iterable[Edit]) -> str:
    """Unlike `Edited`, this keeps no list of what may be millions of edits."""
    result = StringIO(newline="")
    done = 0
    for start, end, replacement in edits:
        result.write(text[done:start] + replacement)
        done = end
    result.write(text[done:])
    return result.getvalue()
