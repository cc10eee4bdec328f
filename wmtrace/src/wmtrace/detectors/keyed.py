"""The calibrated test of one key, and the evidence that it supports."""

import math
from dataclasses import dataclass
from typing import Any

from wmtrace.core.arrays import Ints
from wmtrace.core.evidence import Decision, EvidenceBundle, Grade, Namespace
from wmtrace.core.nulls import Coins, z_score
from wmtrace.detectors.scope import keyed_scope
from wmtrace.detectors.scoring import score_tokens
from wmtrace.detectors.significance import adjusted_p_value, log_p_value
from wmtrace.dialects.base import Key


@dataclass(frozen=True)
class Measurement:
    usable_tokens: int = 0
    total: float = 0
    statistic: float = 0.0
    log_p: float = 0.0
    engine_tokens: int = 0
    engine_total: float = 0
    obstacle: str | None = None
    """Why nothing could be measured, with the remedy."""


def measure(key: Key, tokens: Ints) -> Measurement:
    scored = score_tokens(key, tokens)
    usable = scored.usable()
    if not len(usable):
        return Measurement(
            obstacle=f"the text has {len(tokens)} tokens that this scheme can read, and a test "
            f"needs more than {key.context_length}. Supply more text."
        )
    null = key.null
    number = int if isinstance(null, Coins) else float
    total = number(usable.sum())
    counted = scored.scores[scored.counted_by_engine]
    return Measurement(
        usable_tokens=len(usable),
        total=total,
        statistic=z_score(null, total, len(usable)),
        log_p=log_p_value(key, total, len(usable)),
        engine_tokens=len(counted),
        engine_total=number(counted.sum()),
    )


def judge(key_id: str, key: Key, measured: Measurement, tests: int, alpha: float) -> EvidenceBundle:
    """The evidence for one of `tests` tests that share the false-alarm rate `alpha`."""
    adjusted = adjusted_p_value(key, measured.log_p, tests)
    result: dict[str, Any] = {
        "usable_tokens": measured.usable_tokens,
        "statistic": measured.statistic,
        "p_value": math.exp(measured.log_p),
        "log10_p_value": measured.log_p / math.log(10),
        "adjusted_p_value": adjusted,
        "engine": {"tokens_scored": measured.engine_tokens, "total": measured.engine_total},
        "spans": [],
    }
    if key.counts_green_tokens:
        result["green_tokens"] = measured.total
    grade, decision, reason = _verdict(key, measured, adjusted, tests, alpha)
    verdict = {"grade": grade.value, "decision": decision.value, "alpha": alpha}
    return EvidenceBundle(
        Namespace.WATERMARK,
        {"name": key.dialect, "key_id": key_id, "published_key": key.published},
        result,
        verdict | {"reason": reason} if reason else verdict,
        keyed_scope(decision, published=key.published),
    )


def _verdict(
    key: Key, measured: Measurement, adjusted: float, tests: int, alpha: float
) -> tuple[Grade, Decision, str | None]:
    if measured.obstacle:
        return Grade.UNTESTED, Decision.ABSTAIN, measured.obstacle
    if adjusted <= alpha:
        return Grade.KEYED, Decision.EVIDENCE, None
    if key.doubt:
        return Grade.UNTESTED, Decision.ABSTAIN, key.doubt
    tokens = measured.usable_tokens
    best_log_p = log_p_value(key, tokens * key.null.best_score, tokens)
    if adjusted_p_value(key, best_log_p, tests) > alpha:
        reason = (
            f"the text is too short: even a perfect mark on its {tokens} usable tokens could "
            "be chance. Supply more text."
        )
        return Grade.TOO_SHORT, Decision.ABSTAIN, reason
    return Grade.KEYED, Decision.NO_EVIDENCE, None
