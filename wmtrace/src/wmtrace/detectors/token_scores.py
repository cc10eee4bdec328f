"""Evidence token by token, for drawing. With enough of it, a reader can steal the key."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle, Namespace
from wmtrace.detectors.scoring import score_tokens
from wmtrace.detectors.search.windows import new_nearby
from wmtrace.detectors.significance import Threshold
from wmtrace.detectors.variants import Variants
from wmtrace.dialects.base import Key
from wmtrace.keyring import Keyring, demo_keyring


class TokenScores(NamedTuple):
    key_id: str
    scores: list[tuple[int, int, float]]
    """Start, end and z-score of each token that does not repeat one just before it."""


def best_key_scores(
    text: str, bundles: Sequence[EvidenceBundle], keyring: Keyring | None
) -> TokenScores | None:
    """The scores under the key that matched best, if any key was tested."""
    keyed = (bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK)
    tested = [bundle for bundle in keyed if not bundle.abstained]
    if not tested:
        return None
    best = min(tested, key=lambda bundle: (not bundle.found, bundle.result["log10_p_value"]))
    key_id = best.detector["key_id"]
    key = (keyring or demo_keyring()).statistical()[key_id]
    return TokenScores(key_id, list(_z_scores(text, key, best.result["variant"])))


def _z_scores(text: str, key: Key, variant: str) -> Iterator[tuple[int, int, float]]:
    views = Variants(text).read(key)
    view = next((each for each in views if each.variant == variant), views[0])
    scored = score_tokens(key, view.tokens)
    unscored = len(view.tokens) - len(scored.scores)
    z_scores = ((scored.scores - key.null.mean) / math.sqrt(key.null.variance)).tolist()
    for index in new_nearby(scored).nonzero()[0].tolist():
        yield *view.place(index + unscored, index + unscored + 1), z_scores[index]


class GrowthPoint(TypedDict):
    tokens: int
    log10_p_value: float


def evidence_growth(text: str, key: Key) -> list[GrowthPoint]:
    """The p-value of ever longer openings of the text."""
    tokens = Variants(text).read(key)[0].tokens
    scored, threshold = score_tokens(key, tokens), Threshold(key, 1, DEFAULT_ALPHA)
    size = len(scored.scores)
    growth: list[GrowthPoint] = []
    for stop in sorted({math.ceil(size * step / 20) for step in range(1, 21)} - {0}):
        log10_p = threshold.test(*scored.usable_sum(stop)).log_p / math.log(10)
        growth.append({"tokens": stop + len(tokens) - size, "log10_p_value": log10_p})
    return growth
