"""zwsp-steg: code points in seven digits of base 5, or eleven of base 3."""

from collections.abc import Iterator

from wmtrace.characters.formats.base import (
    Alphabet,
    Keys,
    Reading,
    from_code_points,
    is_readable,
    numbers,
)
from wmtrace.characters.structure import surprises

_MODES = ((Alphabet("\u200b\u200c\u200d\u200e\u200f"), 7), (Alphabet("\u200b\u200c\u200d"), 11))


def read(run: str, _: Keys) -> Iterator[Reading]:
    for alphabet, width in _MODES:
        for start, end, digits in alphabet.stretches(run, width, width):
            text = from_code_points(numbers(digits, len(alphabet.symbols), width))
            if text and is_readable(text) and _is_deliberate(text, digits):
                yield Reading("zwsp-steg", start, end, text, "Text hidden by zwsp-steg.", 0.2)


def _is_deliberate(text: str, digits: str) -> bool:
    """Nearly any digits spell some character, so debris must not pass for a message."""
    sample = digits[:256]
    if len(text) == 1:
        return text.isascii() and text.isalnum() and len(set(digits)) > 2
    return surprises(sample, 1) >= 4 and (text.isascii() or surprises(sample, 6) > 2)
