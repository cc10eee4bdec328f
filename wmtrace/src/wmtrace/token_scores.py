"""Evidence token by token, for drawing. With enough of it, a reader can steal the key."""

import math
from collections.abc import Iterator

from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.detectors.scoring import score_tokens
from wmtrace.detectors.significance import Standard
from wmtrace.detectors.windows import new_nearby
from wmtrace.dialects.base import Key
from wmtrace.variants import Variants


def standard_scores(text: str, key: Key, variant: str) -> Iterator[tuple[int, int, float]]:
    """Start, end and z-score of each token that does not repeat one just before it."""
    readings = Variants(text).read(key)
    reading = next((each for each in readings if each.variant == variant), readings[0])
    scored = score_tokens(key, reading.tokens)
    unscored = len(reading.tokens) - len(scored.scores)
    z_scores = ((scored.scores - key.null.mean) / math.sqrt(key.null.variance)).tolist()
    for index in new_nearby(scored).nonzero()[0].tolist():
        yield *reading.place(index + unscored, index + unscored + 1), z_scores[index]


def evidence_growth(text: str, key: Key) -> list[dict[str, float]]:
    """The p-value of ever longer openings of the text."""
    tokens = Variants(text).read(key)[0].tokens
    scored, standard = score_tokens(key, tokens), Standard(key, 1, DEFAULT_ALPHA)
    size = len(scored.scores)
    growth: list[dict[str, float]] = []
    for stop in sorted({math.ceil(size * step / 20) for step in range(1, 21)} - {0}):
        log10_p = standard.test(*scored.usable_sum(stop)).log_p / math.log(10)
        growth.append({"tokens": stop + len(tokens) - size, "log10_p_value": log10_p})
    return growth
