"""zero-width-lib: code points in unpadded base 5, parted by U+200B."""

import re
from collections.abc import Iterator

from wmtrace.characters.codecs.base import (
    Alphabet,
    Decoded,
    Penalty,
    Secrets,
    from_code_points,
    is_readable,
)
from wmtrace.characters.structure import repeats

_ALPHABET = Alphabet("\u200e\u200f\u200c\u200d\ufeff\u200b")
_NUMBERS = re.compile("[1-4][0-4]{1,8}(?:5[1-4][0-4]{1,8})+")


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    for start, end, digits in _ALPHABET.stretches(run, 7):
        if _NUMBERS.fullmatch(digits):
            text = from_code_points([int(number, 5) for number in digits.split("5")])
            if text and is_readable(text) and (text.isascii() or not repeats(digits)):
                description = "Text hidden by zero-width-lib."
                yield Decoded(
                    "zero-width-lib", start, end, text, description, Penalty.VARIABLE_WIDTH
                )
