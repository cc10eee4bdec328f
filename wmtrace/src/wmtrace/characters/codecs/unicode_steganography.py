"""330k's unicode_steganography.js: groups of digits, scattered in order through the whole text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil, log

from wmtrace.characters.codecs.base import (
    HEXADECIMAL,
    MOST_STRAYS,
    Alphabet,
    Decoded,
    Penalty,
    Tolerance,
    is_readable,
    numbers,
    oddness,
    to_bytes,
)
from wmtrace.characters.findings import Finding, Spans, listed, pairs
from wmtrace.characters.structure import is_structured, mispredictions, repeats

KIND = "330k-unicode-steganography"
_DEFAULT = "\u200c\u200d\u202c\ufeff"
_OFFERED = "\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u202d\u2060\u2062\u2063\ufeff"
SHORTEST_GROUP = 4
MOST_SYMBOLS = 2**18
_LONGEST_REALIGNED = 1024
_MOST_CHOICES = 300
_NEAR = 6
_IN_COVERS = "\u200b\u200c\u200d\u200e\u200f\ufeff"
_UNREADABLE = "\ufffd"

# The same digits can read as UTF-16 and as bytes. Any two bytes are some character, so UTF-16 is
# the weaker claim, unless many groups all hold whole pairs: bytes fall so by chance half the time.
# The sizes only order those two, and are below the oddness of any wrong character.
_PENALTY_OF_UTF16 = 0.015
_PENALTY_OF_BYTES_PER_PAIRED_GROUP = 0.012
_ODDNESS_OF_A_NEW_SCRIPT = 0.3

_Piece = tuple[int, str]
"""Where a stretch of digits starts, and the digits."""


@dataclass(frozen=True)
class _Mode:
    radix: int
    bits: int
    """16 for text, as UTF-16, and 8 for bytes."""

    @property
    def width(self) -> int:
        return ceil(self.bits * log(2) / log(self.radix) - 1e-9)

    def decode(self, digits: str) -> str:
        values = numbers(digits, self.radix, self.width)
        if max(values, default=0) >> self.bits:
            return _UNREADABLE * len(values)
        data = b"".join(value.to_bytes(self.bits // 8) for value in values)
        return data.decode("utf-16-be" if self.bits == 16 else "utf-8", errors="replace")


def gather(text: str, runs: Spans) -> Finding | None:
    seen = {symbol for start, end in pairs(runs) for symbol in text[start:end]}
    # The tool's page offers a choice of characters, and keeps them in this order.
    for symbols in dict.fromkeys((_DEFAULT, "".join(sorted(seen & set(_OFFERED))))):
        decodings = list(_decodings(text, runs, symbols)) if len(symbols) >= 2 else []
        if decodings:
            decoded, spans = min(decodings, key=lambda each: each[0].penalty)
            return decoded.finding(spans, whole=True)
    return None


def _decodings(text: str, runs: Spans, symbols: str) -> Iterator[tuple[Decoded, Spans]]:
    pieces = list(_pieces(text, runs, Alphabet(symbols)))
    total = sum(len(digits) for _, digits in pieces)
    could_be_text = False
    for mode in (_Mode(len(symbols), 16), _Mode(len(symbols), 8)):
        aligned = _align(pieces, mode, symbols)
        digits = "".join(part for _, part in aligned)
        if len(digits) < max(2 * mode.width, 0.8 * total) or mispredictions(digits[:256], 3) < 3:
            continue
        spans = listed((start, start + len(part)) for start, part in aligned)
        payload = mode.decode(digits)
        is_default = symbols == _DEFAULT and len(set(digits)) > 2
        if _UNREADABLE not in payload and _is_message(payload, digits, is_default, len(aligned)):
            penalty = oddness(payload) / len(payload) + 1 - len(digits) / total
            if mode.bits == 16:
                penalty += _PENALTY_OF_UTF16
            elif payload.isascii() and could_be_text:
                penalty += _PENALTY_OF_BYTES_PER_PAIRED_GROUP * len(aligned)
            could_be_text = True
            description = "Text hidden by 330k's Unicode steganography."
            yield Decoded(KIND, 0, 0, payload, description, penalty), spans
        elif mode.bits == 8 and is_default and len(aligned) > 2 and is_structured(digits):
            description = "Bytes hidden by 330k's Unicode steganography, shown in hexadecimal."
            yield (
                Decoded(
                    KIND, 0, 0, to_bytes(digits, 4).hex(), description, Penalty.GUESSED, HEXADECIMAL
                ),
                spans,
            )


def _pieces(text: str, runs: Spans, alphabet: Alphabet) -> Iterator[_Piece]:
    stretch = re.compile(f"[{alphabet.symbols}]{{{SHORTEST_GROUP},}}")
    for start, end in pairs(runs):
        # Fragments of a run in a wider alphabet are not groups.
        if end - start - len(alphabet.digits(text[start:end])) <= MOST_STRAYS:
            for match in stretch.finditer(text, start, end):
                yield match.start(), alphabet.digits(match[0])


def _is_message(payload: str, digits: str, is_default: bool, parts: int) -> bool:
    """Any digits decode. An unusual alphabet or script needs a longer and cleaner message."""
    if is_default and payload.isascii():
        return len(digits) >= 12 and is_readable(payload)
    if is_default:
        return is_structured(digits) and is_readable(payload, Tolerance.LITTLE_FRAMING)
    enough = len(digits) >= 24 and not repeats(digits) and (payload.isascii() or parts > 2)
    return enough and len(payload) >= 3 and is_readable(payload, Tolerance.NO_FRAMING)


def _align(pieces: list[_Piece], mode: _Mode, symbols: str) -> list[_Piece]:
    """Whole groups, without the cover's joiners: those are dropped where the whole reads best."""
    options = [_ways_to_cut(piece, mode.width, symbols) for piece in pieces]
    options = [ways for ways in options if ways]
    chosen = [ways[0] for ways in options]
    open_choices = [index for index, ways in enumerate(options) if len(ways) > 1]

    sure = mode.decode("".join(ways[0][0][1] for ways in options if len(ways[0]) == 1))
    known = set(map(_script, sure))

    def penalty(index: int, way: list[_Piece]) -> float:
        near = (*chosen[max(0, index - _NEAR) : index], way, *chosen[index + 1 : index + _NEAR])
        text = mode.decode("".join(digits for parts in near for _, digits in parts))
        scripts = list(map(_script, text))
        novelty = len(set(scripts)) + sum(script not in known for script in scripts)
        return oddness(text) + text.count(_UNREADABLE) + _ODDNESS_OF_A_NEW_SCRIPT * novelty

    if sum(map(len, options)) - len(options) <= _MOST_CHOICES:
        for index in open_choices * 2:
            chosen[index] = min(options[index], key=partial(penalty, index))
    return [part for parts in chosen for part in parts if part[1]]


def _script(character: str) -> int:
    return -1 if "\u4e00" <= character <= "\u9fff" else ord(character) >> 7


def _ways_to_cut(piece: _Piece, width: int, symbols: str) -> list[list[_Piece]]:
    start, digits = piece
    extra = len(digits) % width
    if not extra:
        return [[piece]]
    if extra > MOST_STRAYS or len(digits) > _LONGEST_REALIGNED:
        return []
    return [
        [(start, digits[:cut]), (start + cut + extra, digits[cut + extra :])]
        for cut in range(0, len(digits), width)
        if all(symbols[int(digit, 16)] in _IN_COVERS for digit in digits[cut : cut + extra])
    ]
