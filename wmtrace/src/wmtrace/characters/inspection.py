"""The inspector's evidence bundle."""

from collections.abc import Mapping

from wmtrace.characters import reporting
from wmtrace.characters.findings import Class
from wmtrace.characters.formats.base import Keys
from wmtrace.characters.survey import survey
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import Decision, EvidenceBundle, Grade, Namespace

DETECTOR = "unicode-inspector"

_FOUND = "The text carries hidden data, or a pattern that no known ordinary use explains."
_AUTHENTIC = "A holder of the key made the authenticated payload, and it has not been altered."
_NOT_FOUND = "No hidden payload or pattern was found in the characters."
_ANYONE = (
    "Anyone can add, copy or remove hidden characters. They do not show who wrote the text, "
    "or that a model did."
)
_COPYABLE = (
    "An authenticated mark can still be copied into other text. It shows which copy the mark "
    "came from, not who passed it on, nor that the words around it are unchanged."
)
_ONLY_AUTHENTIC = "Findings without a key id are not authenticated: anyone could have added them."
_ABSENCE = (
    "Finding no hidden characters does not show that a person wrote the text, or that it never "
    "had any: retyping and many programs remove them."
)
_ANOMALIES = "An anomaly is not a watermark. Editors, keyboards and copying leave such characters."
_C2PA = "A C2PA manifest is present, but its signature and its claims were not verified."


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError("text must be a str. Use wmtrace.read_text to read a file.")


def inspect(
    text: str, *, secrets: Mapping[str, bytes] | None = None, password: str | None = None
) -> EvidenceBundle:
    """Find, decode and classify the hidden characters of `text`.

    `secrets` maps the ids of zero-width keys to their bytes. `password` opens encrypted formats.
    """
    check_text(text)
    found = survey(text, Keys(secrets or {}, password))
    counts = {"payload": 0, "anomaly": 0, "legitimate": 0}
    for finding in found.findings:
        legitimate = finding.category is Class.LEGITIMATE
        counts[finding.category] += (
            len(finding.spans) if legitimate else reporting.occurrences(finding)
        )
    entries = reporting.entries(found.findings, text) if found.findings else []
    omitted = sum(map(reporting.occurrences, found.findings)) - len(entries)
    for use, (first, count) in found.explained.items():
        counts["legitimate"] += count
        entries.append(reporting.legitimate_entry(use, first, count))
    if entries:
        entries = reporting.locate(entries, text)
    key_id = next((entry["key_id"] for entry in entries if "key_id" in entry), None)
    return EvidenceBundle(
        Namespace.UNICODE,
        {"name": DETECTOR} if key_id is None else {"name": DETECTOR, "key_id": key_id},
        {"findings": entries, "counts": counts, "omitted": omitted},
        {
            "grade": (Grade.UNKEYED if key_id is None else Grade.KEYED).value,
            "decision": (Decision.EVIDENCE if counts["payload"] else Decision.NO_EVIDENCE).value,
        },
        _scope(entries),
    )


def _scope(entries: list[reporting.Entry]) -> dict[str, list[str]]:
    payloads = [entry for entry in entries if entry["class"] == Class.PAYLOAD]
    if not payloads:
        supports, limits = [_NOT_FOUND], [_ABSENCE]
    elif any("key_id" in entry for entry in payloads):
        supports, limits = [_AUTHENTIC], [_COPYABLE]
        if not all("key_id" in entry for entry in payloads):
            limits.append(_ONLY_AUTHENTIC)
    else:
        supports, limits = [_FOUND], [_ANYONE]
    if any(entry["kind"] == "c2pa" for entry in payloads):
        limits.append(_C2PA)
    if any(entry["class"] == Class.ANOMALY for entry in entries):
        limits.append(_ANOMALIES)
    return {"supports": supports, "does_not_support": limits}
