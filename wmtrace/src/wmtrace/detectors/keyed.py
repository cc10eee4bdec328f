"""The calibrated test of one key, and the evidence that it supports."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from wmtrace.core.arrays import Ints
from wmtrace.core.errors import UntestableError
from wmtrace.core.evidence import Decision, EvidenceBundle, Grade, Namespace
from wmtrace.detectors.gpu_guesses import examine_guesses
from wmtrace.detectors.scope import keyed_scope
from wmtrace.detectors.scoring import Scored, Sums, score_tokens
from wmtrace.detectors.search.passages import PassageSearch
from wmtrace.detectors.search.windows import rules_out_windows, whole_text_factor
from wmtrace.detectors.significance import Test, Threshold
from wmtrace.dialects.base import Key
from wmtrace.stats.nulls import Coins, z_score


class TokenView(NamedTuple):
    """One variant of the input, as one key's tokens."""

    variant: str
    tokens: Ints
    place: Callable[[int, int], tuple[int, int]]
    """From a range of tokens to a range of the input."""
    scored: Scored | None = None
    """Its scores under the key, where they are known already."""
    bonferroni_factor: float = 1.0
    """Variants of one text share alpha: the inverses of their factors sum to 1."""

    @staticmethod
    def of(tokens: Ints, scored: Scored | None = None) -> "TokenView":
        """For an input that is itself token ids."""
        return TokenView("as given", tokens, _same_range, scored)


def _same_range(start: int, stop: int) -> tuple[int, int]:
    return start, stop


class _Abstention(NamedTuple):
    grade: Grade
    cause: Literal["key", "text"]
    reason: str


class _Trial(NamedTuple):
    """One view's tests. Only the view that is reported has its passages located."""

    view: TokenView
    threshold: Threshold
    """With the view's share of alpha."""
    scored: Scored
    sums: Sums
    search: PassageSearch
    whole: Test
    strongest: Test
    """Of the whole text and the best window."""


class _Examination(NamedTuple):
    test: Test
    """The test that the bundle reports."""
    whole: Test
    is_reachable: bool
    """Whether a perfect mark on the whole text would be significant."""
    details: dict[str, Any]


def examine_key(
    key_id: str,
    threshold: Threshold,
    read: Callable[[Key], Sequence[TokenView]],
    prompt: str | None = None,
) -> EvidenceBundle:
    """The first view is reported, unless another gives stronger and significant evidence."""
    key = threshold.key
    try:
        views = read(key)
        if key.gpu_guesses:
            unscored = [view._replace(scored=None) for view in views]
            return examine_guesses(
                threshold, lambda guess: examine_key(key_id, guess, lambda _: unscored, prompt)
            )
        best = _trial(views[0], threshold, prompt)
        engine = _engine_count(key, best.scored)
        has_tokens = best.whole.usable_tokens > 0
        for view in views[1:]:
            rival = _trial(view, threshold, prompt, only_if_significant=has_tokens)
            if threshold.is_met_by(rival.strongest) or not has_tokens:
                best = min(best, rival, key=lambda each: each.strongest[:2])
    except UntestableError as obstacle:
        nothing = _Examination(Test(), Test(), False, _details("as given"))
        return _bundle(
            key_id, threshold, nothing, _Abstention(Grade.UNTESTED, "key", str(obstacle))
        )
    examination = _examine(best)
    examination.details["engine"] = engine
    abstention = _abstention(threshold, examination, len(views[0].tokens))
    return _bundle(key_id, threshold, examination, abstention)


def _trial(
    view: TokenView, threshold: Threshold, prompt: str | None, *, only_if_significant: bool = False
) -> _Trial:
    threshold = threshold._replace(comparisons=threshold.comparisons * view.bonferroni_factor)
    scored = view.scored or score_tokens(threshold.key, view.tokens, prompt)
    sums = scored.sums()
    search = PassageSearch(scored, threshold)
    whole = window = Test()
    factor = whole_text_factor(scored)
    estimate = sums.estimate()
    is_near = bool(len(scored.scores)) and estimate > threshold.least_estimate
    if is_near:
        whole = threshold.test(sums, factor)
    # In a text that is marked throughout, no window beats the whole.
    if not (threshold.is_met_by(whole) and rules_out_windows(scored, estimate - math.log(factor))):
        window = search.strongest()
    if (
        not is_near
        and len(scored.scores)
        and (not only_if_significant or threshold.is_met_by(window))
    ):
        whole = threshold.test(sums, factor)
    return _Trial(view, threshold, scored, sums, search, whole, min(whole, window))


def _engine_count(key: Key, scored: Scored) -> dict[str, float]:
    counted = scored.scores[scored.counted_by_engine]
    total = int(counted.sum()) if isinstance(key.null, Coins) else float(counted.sum())
    return {"tokens_scored": len(counted), "total": total}


def _examine(trial: _Trial) -> _Examination:
    view, threshold, scored, sums, search, whole, _ = trial
    details = _details(view.variant)
    if not len(scored.scores):
        return _Examination(Test(), Test(), False, details)
    bonferroni_factor = whole_text_factor(scored)
    details["weights"] = scored.weights
    details["power"] = threshold.power(sums, bonferroni_factor)
    passages = search.passages(whole)
    unscored = len(view.tokens) - len(scored.scores)
    reached = 0
    for (first, stop), test in passages:
        # A passage's first tokens are only context for the first marked score.
        opening = max(reached, first + unscored - threshold.key.context_length)
        start, end = view.place(opening, reached := stop + unscored)
        details["spans"].append(
            {"start": start, "end": end, "adjusted_p_value": test.adjusted_p_value}
        )
    strongest = min([whole, *(passage.test for passage in passages)])
    if strongest is not whole:
        details["basis"] = "passage"
    return _Examination(strongest, whole, threshold.is_reachable(sums, bonferroni_factor), details)


def _details(variant: str) -> dict[str, Any]:
    return {
        "basis": "whole text",
        "variant": variant,
        "weights": None,
        "power": None,
        "engine": {"tokens_scored": 0, "total": 0},
        "spans": [],
    }


def _abstention(threshold: Threshold, examination: _Examination, tokens: int) -> _Abstention | None:
    key, usable = threshold.key, examination.whole.usable_tokens
    if threshold.is_met_by(examination.test):
        return None
    if not usable:
        reason = (
            f"the text has {tokens} tokens that this scheme can read, and a test needs more "
            f"than {key.context_length}. Supply more text."
        )
        return _Abstention(Grade.UNTESTED, "text", reason)
    if key.guessed_setting:
        return _Abstention(Grade.UNTESTED, "key", key.guessed_setting)
    if not examination.is_reachable:
        reason = (
            f"the text is too short: even a perfect mark on its {usable} usable tokens could "
            "be chance. Supply more text."
        )
        return _Abstention(Grade.TOO_SHORT, "text", reason)
    return None


def _bundle(
    key_id: str, threshold: Threshold, examination: _Examination, abstention: _Abstention | None
) -> EvidenceBundle:
    key, test = threshold.key, examination.test
    result: dict[str, Any] = {
        "usable_tokens": test.usable_tokens,
        "statistic": z_score(key.null, test.total, test.usable_tokens)
        if test.usable_tokens
        else 0.0,
        "p_value": math.exp(test.log_p),
        "log10_p_value": test.log_p / math.log(10),
        "adjusted_p_value": test.adjusted_p_value,
        **examination.details,
    }
    if key.counts_green_tokens:
        result["green_tokens"] = int(test.total)
    decision = Decision.EVIDENCE if threshold.is_met_by(test) else Decision.NO_EVIDENCE
    verdict = {"grade": Grade.KEYED.value, "decision": decision.value, "alpha": threshold.alpha}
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
