"""The one shape in which every detector reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from wmtrace.core.contracts import ensure, require

DEFAULT_ALPHA = 1e-4


class Namespace(StrEnum):
    WATERMARK = "watermark"
    UNICODE = "unicode"


class Grade(StrEnum):
    """The kind of evidence, not its strength.

    E4 (verified provenance) and E5 (provider confirmation) are absent because nothing here
    can establish them.
    """

    UNTESTED = "E0"
    TOO_SHORT = "E1"
    UNKEYED = "E2"
    KEYED = "E3"


class Decision(StrEnum):
    EVIDENCE = "scheme_evidence"
    NO_EVIDENCE = "no_scheme_evidence"
    ABSTAIN = "abstain"


_GRADES = tuple(Grade)
_DECISIONS = tuple(Decision)


@dataclass(frozen=True)
class EvidenceBundle:
    """One test of one text: who tested, what was measured, the verdict, and its limits."""

    namespace: Namespace
    detector: Mapping[str, Any]
    result: Mapping[str, Any]
    verdict: Mapping[str, Any]
    scope: Mapping[str, Any]

    def __post_init__(self) -> None:
        self._check_verdict()
        self._check_result()

    @property
    def found(self) -> bool:
        return self.verdict["decision"] == Decision.EVIDENCE

    @property
    def abstained(self) -> bool:
        return self.verdict["decision"] == Decision.ABSTAIN

    @property
    def is_weak_miss(self) -> bool:
        return is_weak_miss(self.verdict, self.result)

    @property
    def key_untestable(self) -> bool:
        """It abstained for a fault of the key or its set-up, which no other text would mend."""
        return self.verdict.get("cause") == "key"

    def to_dict(self) -> dict[str, Any]:
        """The five fields as plain JSON values."""
        return {
            "namespace": self.namespace.value,
            "detector": dict(self.detector),
            "result": dict(self.result),
            "verdict": dict(self.verdict),
            "scope": dict(self.scope),
        }

    def _check_verdict(self) -> None:
        grade = self.verdict.get("grade")
        require(isinstance(self.namespace, Namespace), "namespace must be a Namespace")
        require(
            self.verdict.get("decision") in _DECISIONS,
            "decision must be scheme_evidence, no_scheme_evidence or abstain",
        )
        require(grade in _GRADES, "grade must be E0 to E3; E4 and E5 are never claimed")
        require(
            self.abstained == (grade in (Grade.UNTESTED, Grade.TOO_SHORT)),
            "grades E0 and E1 abstain, and no others do",
        )
        require(not self.abstained or self.verdict.get("reason"), "an abstention needs a reason")
        require(
            grade != Grade.KEYED
            or self.namespace is Namespace.WATERMARK
            or self.detector.get("key_id"),
            "an unkeyed character channel cannot exceed E2",
        )
        require(self.scope.get("does_not_support"), "scope must say what it does not support")

    def _check_result(self) -> None:
        result = self.result
        p_value = result.get("p_value", 0.0)
        ensure(0.0 <= p_value <= 1.0, "p_value must lie in [0, 1]")
        ensure(
            p_value <= result.get("adjusted_p_value", 1.0) <= 1.0,
            "adjusted_p_value must lie between p_value and 1",
        )
        ensure(
            0 <= result.get("green_tokens", 0) <= result.get("usable_tokens", 0),
            "green_tokens must lie between 0 and usable_tokens",
        )


def is_weak_miss(verdict: Mapping[str, Any], result: Mapping[str, Any]) -> bool:
    """No mark was found, in a text where a typical one would be missed more often than found."""
    power = result.get("power")
    return verdict["decision"] == Decision.NO_EVIDENCE and power is not None and power < 0.5
