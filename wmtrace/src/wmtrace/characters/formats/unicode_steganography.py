"""330k's unicode_steganography.js: groups of digits, scattered in order through the whole text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import ceil, log

import numpy as np

from wmtrace.characters.findings import Finding, Spans, listed, pairs
from wmtrace.characters.formats.base import (
    HEXADECIMAL,
    MOST_STRAYS,
    Alphabet,
    Reading,
    from_code_points,
    is_readable,
    numbers,
    oddness,
    utf8,
)
from wmtrace.characters.structure import is_structured, surprises
from wmtrace.core.arrays import Bools

KIND = "330k-unicode-steganography"
_DEFAULT = "\u200c\u200d\u202c\ufeff"
_OFFERED = "\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u202d\u2060\u2061\u2062\u2063\u2064\ufeff"
_SHORTEST_GROUP = 4
_MOST_SYMBOLS = 2**18
_LONGEST_REALIGNED = 1024

_Piece = tuple[int, str]
"""Where a stretch of digits starts, and the digits."""


def gather(text: str, runs: Spans, _: object) -> tuple[list[Finding], Bools]:
    lengths = runs[:, 1] - runs[:, 0]
    long = runs[lengths >= _SHORTEST_GROUP]
    claimed = np.zeros(len(runs), np.bool_)
    if not len(long) or (long[:, 1] - long[:, 0]).sum() > _MOST_SYMBOLS:
        return [], claimed
    seen = {symbol for start, end in pairs(long) for symbol in text[start:end]}
    # The tool's page offers a choice of characters, and keeps them in this order.
    for symbols in dict.fromkeys((_DEFAULT, "".join(sorted(seen & set(_OFFERED))))):
        readings = list(_readings(text, long, symbols)) if len(symbols) >= 2 else []
        if readings:
            reading, spans = min(readings, key=lambda each: each[0].doubt)
            claimed[runs[:, 0].searchsorted(spans[:, 0], side="right") - 1] = True
            return [reading.finding(spans, whole=True)], claimed
    return [], claimed


def _readings(text: str, runs: Spans, symbols: str) -> Iterator[tuple[Reading, Spans]]:
    alphabet, radix = Alphabet(symbols), len(symbols)
    stretch = re.compile(f"[{symbols}]{{{_SHORTEST_GROUP},}}")
    pieces = [
        (match.start(), alphabet.digits(match[0]))
        for start, end in pairs(runs)
        for match in stretch.finditer(text, start, end)
        # Fragments of a run in a wider alphabet are not groups.
        if len(set(text[start:end]) - set(symbols)) <= (end - start < 64 or len(match[0]) > 16)
        and sum(symbol not in symbols for symbol in text[start:end][:64]) <= MOST_STRAYS
    ]
    reading = Reading(KIND, 0, 0, None, "Text hidden by 330k's Unicode steganography.")
    for values_per_group in (2**16, 2**8):
        width = ceil(log(values_per_group) / log(radix))
        aligned = [part for piece in pieces for part in _align(piece, radix, width)]
        digits = "".join(part for _, part in aligned)
        if len(digits) < max(2 * width, 0.8 * sum(len(piece) for _, piece in pieces)):
            continue
        values = numbers(digits, radix, width)
        if max(values) >= values_per_group or surprises(digits[:256], 3) < 3:
            continue
        spans = listed((start, start + len(part)) for start, part in aligned)
        payload = from_code_points(values) if values_per_group > 256 else utf8(bytes(values))
        is_default = symbols == _DEFAULT and len(set(digits)) > 2
        if payload and _is_message(payload, digits, is_default, len(aligned)):
            yield replace(reading, payload=payload, doubt=oddness(payload) / len(payload)), spans
        elif values_per_group == 256 and is_default and len(aligned) > 2 and is_structured(digits):
            description = "Bytes hidden by 330k's Unicode steganography, shown in hexadecimal."
            yield Reading(KIND, 0, 0, bytes(values).hex(), description, 1, HEXADECIMAL), spans


def _is_message(payload: str, digits: str, is_default: bool, parts: int) -> bool:
    """Nearly any sixteen bits are some character, so the less else fits, the more is asked."""
    if payload.isascii():
        return len(digits) >= 12 and is_readable(payload, 0.25 if is_default else 0.13)
    return (is_default or parts > 2) and is_structured(digits) and is_readable(payload, 0.13)


def _align(piece: _Piece, radix: int, width: int) -> list[_Piece]:
    """Whole groups, without any joiner of the cover's that lies between two of them."""
    start, digits = piece
    extra = len(digits) % width
    if not extra:
        return [piece]
    if extra > MOST_STRAYS or len(digits) > _LONGEST_REALIGNED:
        return []

    def doubt(cut: int) -> float:
        values = numbers(digits[:cut] + digits[cut + extra :], radix, width)
        return oddness("".join(chr(min(value, 0xFFFF)) for value in values))

    cut = min(range(0, len(digits), width), key=doubt)
    parts = (start, digits[:cut]), (start + cut + extra, digits[cut + extra :])
    return [part for part in parts if part[1]]
