"""The calibrated test of one key, and the evidence that it supports."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from wmtrace.core.arrays import Ints
from wmtrace.core.errors import UntestableError
from wmtrace.core.evidence import Decision, EvidenceBundle, Grade, Namespace
from wmtrace.core.nulls import Coins, z_score
from wmtrace.detectors.passages import find_passages
from wmtrace.detectors.scope import keyed_scope
from wmtrace.detectors.scoring import Scored, score_tokens
from wmtrace.detectors.significance import Standard, Test
from wmtrace.detectors.windows import whole_text_price
from wmtrace.dialects.base import Key


class Reading(NamedTuple):
    """One variant of the input, as one key's tokens."""

    variant: str
    tokens: Ints
    place: Callable[[int, int], tuple[int, int]]
    """From a range of tokens to a range of the input."""
    scored: Scored | None = None
    """Its scores under the key, where they are known already."""

    @staticmethod
    def of(tokens: Ints, scored: Scored | None = None) -> "Reading":
        """For an input that is itself token ids."""
        return Reading("as given", tokens, _same_range, scored)


def _same_range(start: int, stop: int) -> tuple[int, int]:
    return start, stop


class _Abstention(NamedTuple):
    grade: Grade
    cause: Literal["key", "text"]
    reason: str


class _Finding(NamedTuple):
    test: Test
    """The test that the bundle reports."""
    whole: Test
    price: int
    details: dict[str, Any]


def examine_key(
    key_id: str, standard: Standard, read: Callable[[Key], Sequence[Reading]]
) -> EvidenceBundle:
    """The first reading is reported, unless another gives stronger and significant evidence."""
    key = standard.key
    try:
        readings = read(key)
        first, *others = (_examine(reading, standard) for reading in readings)
    except UntestableError as obstacle:
        nothing = _Finding(Test(), Test(), 1, _details("as given", 0, 0))
        return _bundle(key_id, standard, nothing, _Abstention(Grade.UNTESTED, "key", str(obstacle)))
    rivals = [
        other for other in others if standard.is_met_by(other.test) or not first.whole.usable_tokens
    ]
    best = min([first, *rivals], key=lambda each: (each.test.log_adjusted_p, each.test.log_p))
    best.details["engine"] = first.details["engine"]
    return _bundle(key_id, standard, best, _abstention(standard, best, len(readings[0].tokens)))


def _examine(reading: Reading, standard: Standard) -> _Finding:
    key = standard.key
    scored = reading.scored or score_tokens(key, reading.tokens)
    counted = scored.scores[scored.counted_by_engine]
    total = int(counted.sum()) if isinstance(key.null, Coins) else float(counted.sum())
    details = _details(reading.variant, len(counted), total)
    del counted
    if not len(scored.scores):
        return _Finding(Test(), Test(), 1, details)
    price = whole_text_price(scored)
    whole = standard.test(*scored.usable_sum(), price)
    passages = find_passages(scored, whole, standard)
    unscored = len(reading.tokens) - len(scored.scores)
    reached = 0
    for (first, stop), test in passages:
        # A passage's first tokens are only context for the first marked score.
        opening = max(reached, first + unscored - key.context_length)
        start, end = reading.place(opening, reached := stop + unscored)
        details["spans"].append(
            {"start": start, "end": end, "adjusted_p_value": test.adjusted_p_value}
        )
    strongest = min([whole, *(passage.test for passage in passages)])
    if strongest is not whole:
        details["basis"] = "passage"
    return _Finding(strongest, whole, price, details)


def _details(variant: str, tokens_scored: int, total: float) -> dict[str, Any]:
    engine = {"tokens_scored": tokens_scored, "total": total}
    return {"basis": "whole text", "variant": variant, "engine": engine, "spans": []}


def _abstention(standard: Standard, finding: _Finding, tokens: int) -> _Abstention | None:
    key, usable = standard.key, finding.whole.usable_tokens
    if standard.is_met_by(finding.test):
        return None
    if not usable:
        reason = (
            f"the text has {tokens} tokens that this scheme can read, and a test needs more "
            f"than {key.context_length}. Supply more text."
        )
        return _Abstention(Grade.UNTESTED, "text", reason)
    if key.doubt:
        return _Abstention(Grade.UNTESTED, "key", key.doubt)
    if not standard.is_met_by(standard.test(usable * key.null.best_score, usable, finding.price)):
        reason = (
            f"the text is too short: even a perfect mark on its {usable} usable tokens could "
            "be chance. Supply more text."
        )
        return _Abstention(Grade.TOO_SHORT, "text", reason)
    return None


def _bundle(
    key_id: str, standard: Standard, finding: _Finding, abstention: _Abstention | None
) -> EvidenceBundle:
    key, test = standard.key, finding.test
    result: dict[str, Any] = {
        "usable_tokens": test.usable_tokens,
        "statistic": z_score(key.null, test.total, test.usable_tokens)
        if test.usable_tokens
        else 0.0,
        "p_value": math.exp(test.log_p),
        "log10_p_value": test.log_p / math.log(10),
        "adjusted_p_value": test.adjusted_p_value,
        **finding.details,
    }
    if key.counts_green_tokens:
        result["green_tokens"] = int(test.total)
    decision = Decision.EVIDENCE if standard.is_met_by(test) else Decision.NO_EVIDENCE
    verdict = {"grade": Grade.KEYED.value, "decision": decision.value, "alpha": standard.alpha}
    if abstention:
        decision = Decision.ABSTAIN
        verdict |= {
            "grade": abstention.grade.value,
            "decision": decision.value,
            "reason": abstention.reason,
            "cause": abstention.cause,
        }
    return EvidenceBundle(
        Namespace.WATERMARK,
        {"name": key.dialect, "key_id": key_id, "published_key": key.published},
        result,
        verdict,
        keyed_scope(decision, published=key.published),
    )
