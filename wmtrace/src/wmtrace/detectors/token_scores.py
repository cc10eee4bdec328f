"""Evidence token by token, for drawing. With enough of it, a reader can steal the key."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle, Namespace
from wmtrace.detectors.scoring import score_tokens
from wmtrace.detectors.significance import Threshold
from wmtrace.detectors.variants import Variants
from wmtrace.dialects.base import Key
from wmtrace.keyring import Keyring, demo_keyring


class TokenScores(NamedTuple):
    key_id: str
    scores: list[tuple[int, int, float]]
    """Start, end and z-score of each token that does not repeat one just before it."""


def best_key_scores(
    text: str, bundles: Sequence[EvidenceBundle], keyring: Keyring | None, prompt: str | None = None
) -> TokenScores | None:
    """The scores under the key that matched best, if any key was tested."""
    keyed = (bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK)
    tested = [bundle for bundle in keyed if not bundle.abstained]
    if not tested:
        return None
    best = min(tested, key=lambda bundle: (not bundle.found, bundle.result["log10_p_value"]))
    key_id = best.detector["key_id"]
    key = (keyring or demo_keyring()).statistical()[key_id]
    if gpu := best.result.get("gpu"):
        key = key.replace(gpu=gpu)
    return TokenScores(key_id, list(_z_scores(text, key, best.result["variant"], prompt)))


def _z_scores(
    text: str, key: Key, variant: str, prompt: str | None
) -> Iterator[tuple[int, int, float]]:
    views = Variants(text, prompt).read(key)
    view = next((each for each in views if each.variant == variant), views[0])
    scored = score_tokens(key, view.tokens, prompt)
    unscored = len(view.tokens) - len(scored.scores)
    # One scale for all classes, so that a token that left no choice is drawn faintly.
    deviation = math.sqrt(scored.table.variances.mean())
    z_scores = ((scored.points - scored.table.means[scored.classes]) / deviation).tolist()
    for index in scored.new_nearby.nonzero()[0].tolist():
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
        log10_p = threshold.test(scored.sums(0, stop)).log_p / math.log(10)
        growth.append({"tokens": stop + len(tokens) - size, "log10_p_value": log10_p})
    return growth
