"""@vercel/stega: JSON that content-management systems append for their editors."""

import json
from collections.abc import Iterator

from wmtrace.characters.codecs.base import Alphabet, Decoded, Secrets, to_bytes, utf8

_CURRENT = Alphabet("\u200b\u200c\u200d\ufeff")
_LEGACY = Alphabet(
    "\u200b\u200c\u200d\u2062\u2063\u2060\ufeff\u2061" + "".join(map(chr, range(0x1D173, 0x1D17B)))
)
_PREFIX = "0000"
_DESCRIPTION = "Editing metadata from a content-management system (@vercel/stega), not an AI mark."


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    for start, end, digits in _CURRENT.stretches(run, 8, width=4):
        # The prefix reads as a zero byte, which parts values that were written back to back.
        text = utf8(to_bytes(digits, 4)) if digits.startswith(_PREFIX) else None
        values = [value for value in (text or "").split("\0") if value]
        if values and all(map(_is_json, values)):
            yield Decoded("vercel-stega", start, end, "\n".join(values), _DESCRIPTION)
    for start, end, digits in _LEGACY.stretches(run, 6, width=2):
        text = to_bytes(digits, 16).decode("latin-1")
        if text[0] in '{["' and _is_json(text):
            yield Decoded("vercel-stega", start, end, text, _DESCRIPTION)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
