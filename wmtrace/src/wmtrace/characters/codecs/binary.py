"""UTF-8 bits in any two invisible characters, which many small tools write."""

from collections import Counter
from collections.abc import Iterator

from wmtrace.characters.codecs.base import (
    MOST_STRAYS,
    ODD_CHARACTER_PENALTY,
    Alphabet,
    Decoded,
    Penalty,
    Secrets,
    Tolerance,
    message,
    oddness,
    to_bytes,
)
from wmtrace.characters.structure import mispredictions

_FEWEST_BITS = 16


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    if len(run) < _FEWEST_BITS or len(common := Counter(run).most_common(2)) < 2:
        return
    if len(run) < 64 and len(run) - sum(count for _, count in common) > 2 * MOST_STRAYS:
        return
    symbols = "".join(sorted(symbol for symbol, _ in common))
    for alphabet in (Alphabet(symbols), Alphabet(symbols[::-1])):
        for start, end, digits in alphabet.stretches(run, _FEWEST_BITS, width=8):
            text = message(to_bytes(digits, 2), Tolerance.LITTLE_FRAMING)
            if text and mispredictions(digits[:256], 6) > 2:
                description = "UTF-8 text in binary, with one invisible character for each bit."
                # Inverted Cyrillic is ASCII, whereas chance seldom makes longer UTF-8 sequences.
                # So these are spared the penalty that their odd characters would bring.
                spared = ODD_CHARACTER_PENALTY * oddness(text)
                beyond_ascii = Penalty.BARE_BITS_BEYOND_ASCII - spared
                penalty = Penalty.BARE_BITS if text.isascii() else beyond_ascii
                yield Decoded("zero-width-binary", start, end, text, description, penalty)
