"""zwsp-steg: code points in seven digits of base 5, or eleven of base 3."""

from collections.abc import Iterator

from wmtrace.characters.codecs.base import (
    Alphabet,
    Decoded,
    Penalty,
    Secrets,
    from_code_points,
    is_readable,
    numbers,
)
from wmtrace.characters.structure import mispredictions

_MODES = ((Alphabet("\u200b\u200c\u200d\u200e\u200f"), 7), (Alphabet("\u200b\u200c\u200d"), 11))


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    for alphabet, width in _MODES:
        for start, end, digits in alphabet.stretches(run, width, width):
            text = from_code_points(numbers(digits, len(alphabet.symbols), width))
            if text and is_readable(text) and _is_deliberate(text, digits):
                yield Decoded(
                    "zwsp-steg", start, end, text, "Text hidden by zwsp-steg.", Penalty.FIXED_WIDTH
                )


def _is_deliberate(text: str, digits: str) -> bool:
    """Nearly any digits spell some character, so debris must not pass for a message."""
    sample = digits[:256]
    if len(text) == 1:
        return text.isascii() and text.isalnum() and len(set(digits)) > 2
    return mispredictions(sample, 1) >= 4 and (text.isascii() or mispredictions(sample, 6) > 2)
