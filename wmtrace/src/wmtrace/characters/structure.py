"""Whether a sequence of symbols could carry information, or only repeats itself."""

from itertools import pairwise
from operator import ne

SHORTEST_DATA = 8
_LONGEST_PERIOD = 12
_SAMPLE = 2048
_DIRECTIONAL = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def mispredictions(symbols: str, longest_period: int = _LONGEST_PERIOD) -> int:
    """How many symbols the best short period fails to predict."""
    periods = range(1, max(1, min(longest_period, len(symbols) // 3)) + 1)
    return min(sum(map(ne, symbols, symbols[period:])) for period in periods)


def repeats(symbols: str) -> bool:
    sample = symbols[:_SAMPLE]
    return mispredictions(sample) <= len(sample) // 16


def is_chart(symbols: str) -> bool:
    """Nearly all different, and mostly in the order of their code points."""
    steps = sum(abs(ord(one) - ord(other)) == 1 for one, other in pairwise(symbols))
    return len(set(symbols)) >= 0.9 * len(symbols) and steps >= 0.75 * (len(symbols) - 1)


def is_structured(symbols: str) -> bool:
    """Too long and too varied to be debris. Copying piles up direction marks, so they need more."""
    if len(symbols) < SHORTEST_DATA:
        return False
    # Filler in front of the data must not hide it.
    sample = symbols.lstrip(symbols[0])[:_SAMPLE] if len(symbols) > _SAMPLE else symbols
    changes = 12 if _DIRECTIONAL.issuperset(sample) else 5
    return mispredictions(sample, 1) >= changes and mispredictions(sample) > max(
        1, len(sample) // 16
    )
