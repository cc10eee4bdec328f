"""UTF-8 bits in any two invisible characters, which many small tools write."""

from collections import Counter
from collections.abc import Iterator

from wmtrace.characters.formats.base import (
    MOST_STRAYS,
    Alphabet,
    Keys,
    Reading,
    message,
    oddness,
    to_bytes,
)
from wmtrace.characters.structure import surprises

_FEWEST_BITS = 16


def read(run: str, _: Keys) -> Iterator[Reading]:
    if len(run) < _FEWEST_BITS or len(common := Counter(run).most_common(2)) < 2:
        return
    if len(run) < 64 and len(run) - sum(count for _, count in common) > 2 * MOST_STRAYS:
        return
    symbols = "".join(sorted(symbol for symbol, _ in common))
    for alphabet in (Alphabet(symbols), Alphabet(symbols[::-1])):
        for start, end, digits in alphabet.stretches(run, _FEWEST_BITS, width=8):
            text = message(to_bytes(digits, 2), tolerance=0.13)
            if text and surprises(digits[:256], 6) > 2:
                description = "UTF-8 text in binary, with one invisible character for each bit."
                # Inverted Cyrillic is ASCII, whereas chance seldom makes longer UTF-8 sequences.
                doubt = 0.5 if text.isascii() else 0.4 - 2 * oddness(text)
                yield Reading("zero-width-binary", start, end, text, description, doubt)
