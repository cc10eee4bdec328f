"""The inspector's evidence bundle."""

from collections.abc import Mapping

from wmtrace.characters import records
from wmtrace.characters.codecs.base import Secrets
from wmtrace.characters.findings import FindingClass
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
    found = survey(text, Secrets(secrets or {}, password))
    counts = {"payload": 0, "anomaly": 0, "legitimate": 0}
    for finding in found.findings:
        legitimate = finding.category is FindingClass.LEGITIMATE
        counts[finding.category] += (
            len(finding.spans) if legitimate else records.occurrences(finding)
        )
    listed = records.of_findings(found.findings, text) if found.findings else []
    omitted = sum(map(records.occurrences, found.findings)) - len(listed)
    key_id = next((each["key_id"] for each in listed if "key_id" in each), None) if listed else None
    scope = _scope(listed)
    for use, (first, count) in found.explained.items():
        counts["legitimate"] += count
        listed.append(records.of_use(use, first, count))
    if listed:
        listed = records.locate(listed, text)
    return EvidenceBundle(
        Namespace.UNICODE,
        {"name": DETECTOR} if key_id is None else {"name": DETECTOR, "key_id": key_id},
        {"findings": listed, "counts": counts, "omitted": omitted},
        {
            "grade": str(Grade.UNKEYED if key_id is None else Grade.KEYED),
            "decision": str(Decision.EVIDENCE if counts["payload"] else Decision.NO_EVIDENCE),
        },
        scope,
    )


def _scope(listed: list[records.FindingRecord]) -> dict[str, list[str]]:
    if not listed:
        return {"supports": [_NOT_FOUND], "does_not_support": [_ABSENCE]}
    payloads = [each for each in listed if each["class"] == FindingClass.PAYLOAD]
    if not payloads:
        supports, limits = [_NOT_FOUND], [_ABSENCE]
    elif any("key_id" in each for each in payloads):
        supports, limits = [_AUTHENTIC], [_COPYABLE]
        if not all("key_id" in each for each in payloads):
            limits.append(_ONLY_AUTHENTIC)
    else:
        supports, limits = [_FOUND], [_ANYONE]
    if any(each["kind"] == "c2pa" for each in payloads):
        limits.append(_C2PA)
    if any(each["class"] == FindingClass.ANOMALY for each in listed):
        limits.append(_ANOMALIES)
    return {"supports": supports, "does_not_support": limits}
