"""One input's result at a glance: a status, a sentence, and the limits that bear on it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from wmtrace.core.evidence import EvidenceBundle, Namespace
from wmtrace.present import sentences
from wmtrace.present.findings import finding_caveats, of_class
from wmtrace.present.text import sentence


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
    headline: str
    """The result in a sentence that can stand alone."""
    brief: str
    """The same for a list, which states the scope once for all."""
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
        return cls(Status.SKIPPED if skipped else Status.FAILED, cause, cause)

    @property
    def line(self) -> str:
        return " ".join([self.brief, *self.input_caveats])


def verdict_of(bundles: Sequence[EvidenceBundle]) -> Verdict:
    """A bundle's first limit holds for any result of its kind, and the rest are particular."""
    inspections = [each for each in bundles if each.namespace is Namespace.UNICODE]
    keyed = [each for each in bundles if each.namespace is Namespace.WATERMARK]
    of_input = [line for each in inspections for line in finding_caveats(each)]
    of_input += _particular_limits(inspections)
    of_keys = sentences.reasons(each for each in keyed if each.key_untestable)
    of_keys += [line for line in _particular_limits(keyed) if line not in of_input]
    return Verdict(
        status=_status(bundles, keyed),
        headline=sentences.headline(bundles),
        brief=sentences.headline(bundles, with_scope=False),
        input_caveats=of_input,
        key_caveats=of_keys,
        scope=sentences.limits(bundles)[:1],
    )


def public_verdict(bundles: Sequence[EvidenceBundle]) -> Verdict:
    """With no measure of strength, no payload and no key's name, which would guide an attacker."""
    bare = sentences.bare_verdict(bundles)
    inspections = [each for each in bundles if each.namespace is Namespace.UNICODE]
    of_input = _particular_limits(inspections)
    of_keys = [line for line in _particular_limits(bundles) if line not in of_input]
    return verdict_of(bundles)._replace(
        headline=bare, brief=bare, input_caveats=of_input, key_caveats=of_keys
    )


def _particular_limits(bundles: Sequence[EvidenceBundle]) -> list[str]:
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
