"""What the text shows about a token. Features are rows of `Fitted.coefficients`."""

import math
from collections.abc import Mapping
from enum import IntEnum, auto

import numpy as np

from wmtrace.core.arrays import Floats

NEIGHBOURS = (-1, 0, 1, 2)
"""A token's features bear on the token before it, on itself and on the next two."""

LONGEST_REPEAT = 4
"""The first features: how many tokens, ending with this one, have just occurred in this order."""


class _Kind(IntEnum):
    LINE_END = 0
    SPACE = auto()
    NUMBER = auto()
    WORD = auto()
    CAPITAL_WORD = auto()
    CONTINUATION = auto()
    CAPITAL_CONTINUATION = auto()
    OTHER_SCRIPT = auto()
    FULL_STOP = auto()
    COMMA = auto()
    COLON = auto()
    SIGN = auto()
    SPACED_SIGN = auto()


_ENDINGS: dict[str, _Kind] = {
    **dict.fromkeys(".!?", _Kind.FULL_STOP),
    **dict.fromkeys(":;", _Kind.COLON),
    ",": _Kind.COMMA,
}
_RANKS = 14
_LENGTHS = 13
_FIRST_KIND = LONGEST_REPEAT + 1
_FIRST_RANK = _FIRST_KIND + len(_Kind)
_FIRST_LENGTH = _FIRST_RANK + _RANKS
OTHER_WORD = _FIRST_LENGTH + _LENGTHS
"""The feature of every spelling that has none of its own. Those that have one follow it."""

_SMOOTHED_TOKENS = 65


def spelling_features(token: int, spelling: bytes, words: Mapping[bytes, int]) -> list[int]:
    """Its kind, rarity, length and word. In most vocabularies, a larger id is a rarer token."""
    rank = int(1.5 * max(0, math.log2(token + 1) - 7))
    return [
        _FIRST_KIND + _kind(spelling.decode(errors="replace")),
        _FIRST_RANK + min(rank, _RANKS - 1),
        _FIRST_LENGTH + min(len(spelling.strip()), _LENGTHS - 1),
        OTHER_WORD + 1 + words.get(spelling, -1),
    ]


def _kind(spelling: str) -> _Kind:
    spaced, body = spelling.startswith(" "), spelling.strip()
    if "\n" in spelling:
        return _Kind.LINE_END
    if not body:
        return _Kind.SPACE
    if body[0].isdigit():
        return _Kind.NUMBER
    if body[0].isalpha() and spaced:
        return _Kind.CAPITAL_WORD if body[0].isupper() else _Kind.WORD
    if not body.isascii():
        return _Kind.OTHER_SCRIPT
    if body[0].isalpha():
        return _Kind.CAPITAL_CONTINUATION if body[0].isupper() else _Kind.CONTINUATION
    return _ENDINGS.get(body[-1], _Kind.SPACED_SIGN if spaced else _Kind.SIGN)


def proxy_features(forecasts: Floats, log_odds: Floats, *, prompted: bool) -> Floats:
    """From a proxy's forecasts (tokens, 3) and the model-free log-odds, to (tokens, inputs).

    The averages nearby show how well the proxy knows the text, and so how far to trust it. The
    last is high where the text often takes tokens that a sharper sampler would have avoided.
    """
    surprisals, sharp_surprisals, entropies = forecasts.T
    columns = [
        log_odds,
        np.log1p(surprisals),
        np.log(sharp_surprisals + 0.01) / 2,
        np.exp(-sharp_surprisals),
        np.log1p(entropies),
        _nearby_mean(np.log1p(surprisals)),
        _nearby_mean(np.log1p(entropies)),
        _nearby_mean(np.sqrt(np.maximum(sharp_surprisals - surprisals, 0))),
        np.full(len(log_odds), float(prompted)),
    ]
    return np.stack(columns, axis=1)


def _nearby_mean(values: Floats) -> Floats:
    sums = np.concatenate([[0], values.cumsum()])
    places = np.arange(len(values))
    starts = np.maximum(places - _SMOOTHED_TOKENS // 2, 0)
    stops = np.minimum(places + _SMOOTHED_TOKENS // 2 + 1, len(values))
    return (sums[stops] - sums[starts]) / (stops - starts)
