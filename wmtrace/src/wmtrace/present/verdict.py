"""One input's result at a glance: a status, a few sentences, and the limits that bear on it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from wmtrace.core.evidence import EvidenceBundle, Namespace
from wmtrace.present import sentences
from wmtrace.present.findings import finding_caveats, of_class
from wmtrace.present.text import sentence

_NOT_PROOF = "This does not show that a person wrote the text."


class Status(StrEnum):
    """In the order in which inputs need attention."""

    WATERMARK = "watermark found"
    HIDDEN_DATA = "hidden data"
    CONCEALED = "concealed text"
    FAILED = "not analysed"
    PARTLY_TESTED = "partly tested"
    UNDECIDED = "no answer"
    NOTHING = "nothing found"
    SKIPPED = "skipped"

    @property
    def is_finding(self) -> bool:
        return self in (Status.WATERMARK, Status.HIDDEN_DATA, Status.CONCEALED)


class Verdict(NamedTuple):
    status: Status
    statements: Sequence[str]
    """The result in short sentences. The first is the headline."""
    input_caveats: Sequence[str] = ()
    """What was not read or not opened in this input."""
    key_caveats: Sequence[str] = ()
    """What the keys leave untested or unproven."""
    scope: Sequence[str] = ()
    """What no result of this kind can show."""

    @classmethod
    def of_failure(cls, message: str, *, skipped: bool) -> "Verdict":
        # A skipped file needs no remedy.
        cause = sentence(message.partition(". ")[0] if skipped else message)
        return cls(Status.SKIPPED if skipped else Status.FAILED, [cause])

    @property
    def summary(self) -> str:
        """For where the scope does not follow at once."""
        is_miss = self.status in (Status.CONCEALED, Status.PARTLY_TESTED, Status.NOTHING)
        return " ".join([*self.statements, *[_NOT_PROOF] * is_miss])

    @property
    def line(self) -> str:
        """For a list, which states the scope once for all."""
        return " ".join([*self.statements, *self.input_caveats])


def verdict_of(bundles: Sequence[EvidenceBundle]) -> Verdict:
    keyed = [each for each in bundles if each.namespace is Namespace.WATERMARK]
    inspections = [each for each in bundles if each.namespace is Namespace.UNICODE]
    limits = _sorted_limits(bundles)
    of_findings = [line for each in inspections for line in finding_caveats(each)]
    untested = sentences.reasons(each for each in keyed if each.key_untestable)
    of_keys = [sentences.with_its_keys(line, keyed) for line in limits.of_keys]
    return Verdict(
        status=_status(bundles, keyed),
        statements=sentences.statements(bundles),
        input_caveats=[*limits.of_input, *of_findings],
        key_caveats=[*untested, *of_keys],
        scope=[*sentences.limits(bundles)[:1], *limits.of_findings],
    )


def public_verdict(bundles: Sequence[EvidenceBundle]) -> Verdict:
    """With no measure of strength, no payload and no key's name, which would guide an attacker."""
    limits = _sorted_limits(bundles)
    return verdict_of(bundles)._replace(
        statements=sentences.bare_statements(bundles),
        input_caveats=limits.of_input,
        key_caveats=limits.of_keys,
    )


class _Limits(NamedTuple):
    of_input: list[str]
    of_keys: list[str]
    of_findings: list[str]


def _sorted_limits(bundles: Sequence[EvidenceBundle]) -> _Limits:
    """A limit that the inspector and the keys share comes from the input that they share."""
    inspected = _particular_limits([b for b in bundles if b.namespace is Namespace.UNICODE])
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    tested = _particular_limits(keyed) if keyed else inspected
    return _Limits(
        of_input=[line for line in inspected if line in tested],
        of_keys=[line for line in tested if line not in inspected],
        of_findings=[line for line in inspected if line not in tested],
    )


def _particular_limits(bundles: Sequence[EvidenceBundle]) -> list[str]:
    """All but each bundle's first, which holds for any result of its kind."""
    lines = (line for each in bundles for line in each.scope["does_not_support"][1:])
    return list(dict.fromkeys(lines))


def _status(bundles: Sequence[EvidenceBundle], keyed: Sequence[EvidenceBundle]) -> Status:
    if any(bundle.found for bundle in keyed):
        return Status.WATERMARK
    if any(bundle.found for bundle in bundles):
        return Status.HIDDEN_DATA
    if any(of_class(bundle, "concealed") for bundle in bundles):
        return Status.CONCEALED
    if keyed and all(bundle.abstained for bundle in keyed):
        return Status.UNDECIDED
    if any(bundle.abstained or bundle.result.get("unread") for bundle in bundles):
        return Status.PARTLY_TESTED
    return Status.NOTHING
