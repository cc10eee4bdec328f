"""Adding to evidence about a text what only its document knows."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from wmtrace.characters import records
from wmtrace.characters.records import FindingRecord
from wmtrace.core.evidence import EvidenceBundle
from wmtrace.inputs.documents.concealment import DESCRIPTIONS, Concealed, Hiding, OrdinaryUse

if TYPE_CHECKING:
    from wmtrace.inputs.documents import Document

MOST_UNREAD_LISTED = 200
_MOST_UNREAD_IN_SCOPE = 5
_NOT_EVIDENCE = (
    "Concealed text is not a watermark. It does not show who put it there, or that a model "
    "would obey it."
)


def with_places(bundle: EvidenceBundle, document: "Document") -> EvidenceBundle:
    """The bundle with a `place` for each finding and span, and what limited the reading."""
    placed = [name for name in ("findings", "spans") if bundle.result.get(name)]
    if not (placed or document.unread or document.limits):
        return bundle
    result = dict(bundle.result)
    for name in placed:
        places = document.places([each["start"] for each in result[name]])
        result[name] = [{**each, "place": places[each["start"]]} for each in result[name]]
    unread = [f"Not read: {place}, as {reason}." for place, reason in document.unread]
    if (more := len(unread) - _MOST_UNREAD_IN_SCOPE) > 0:
        unread[_MOST_UNREAD_IN_SCOPE:] = [f"Further parts that were not read: {more:,}."]
    limits = [*bundle.scope["does_not_support"], *unread, *document.limits]
    return replace(bundle, result=result, scope={**bundle.scope, "does_not_support": limits})


def with_concealed_and_unread(inspection: EvidenceBundle, document: "Document") -> EvidenceBundle:
    """The inspector's bundle with what a reader does not see, and what was not read at all."""
    by_use: defaultdict[OrdinaryUse | None, list[Concealed]] = defaultdict(list)
    for passage in document.concealed:
        by_use[passage.ordinary_use].append(passage)
    raised = by_use.pop(None, [])
    longest = sorted(raised, key=lambda each: each.start - each.end)[: records.MOST_RECORDS]
    added = [_record("concealed", each.how, [each], document.text) for each in longest]
    added += [
        _record("legitimate", use, by_use[use], document.text) for use in filter(None, by_use)
    ]
    result = dict(inspection.result)
    if added:
        result["findings"] = records.locate([*result["findings"], *added], document.text)
    result["counts"] = {**result["counts"], "concealed": len(raised)}
    result["omitted"] += len(raised) - len(longest)
    result["unread"] = [each._asdict() for each in document.unread[:MOST_UNREAD_LISTED]]
    limits = [*inspection.scope["does_not_support"], *[_NOT_EVIDENCE] * bool(raised)]
    return replace(
        inspection, result=result, scope={**inspection.scope, "does_not_support": limits}
    )


def _record(
    finding_class: str, kind: Hiding | OrdinaryUse, passages: list[Concealed], text: str
) -> FindingRecord:
    payload = "\n".join(text[each.start : each.end] for each in passages)
    record: FindingRecord = {
        "kind": kind.value,
        "class": finding_class,
        "start": passages[0].start,
        "end": passages[0].end,
        "count": len(passages),
        "payload": payload[: records.LONGEST_PAYLOAD],
        "description": DESCRIPTIONS[kind],
        "characters": [],
    }
    if len(payload) > records.LONGEST_PAYLOAD:
        record["truncated"] = True
    return record
