"""text-blind-watermark: bits under one of only 256 keystreams, and its older plain form."""

from collections.abc import Iterator
from functools import cache, reduce
from itertools import accumulate

import numpy as np

from wmtrace.characters.codecs.base import (
    ENCRYPTED,
    Alphabet,
    Decoded,
    Penalty,
    Secrets,
    Tolerance,
    is_in_whole_scripts,
    message,
    to_bytes,
)
from wmtrace.characters.findings import Finding, FindingClass, singles
from wmtrace.characters.structure import is_structured

KIND = "text-blind-watermark"
_ALPHABET = Alphabet("\u2060\ufeff")
_FEWEST_GUESSABLE_BYTES = 8
_SCREENED_BYTES = 24


def read(run: str, secrets: Secrets) -> Iterator[Decoded]:
    for start, end, digits in _ALPHABET.stretches(run, 8, width=8):
        data = to_bytes(digits, 2)
        seed = reduce(lambda state, byte: (31 * state + byte) % 256, secrets.password_bytes, 0)
        if secrets.password is not None and (text := message(_decrypt(data, seed))):
            description = "Text hidden by text-blind-watermark, opened with the password."
            yield Decoded(KIND, start, end, text, description, details=ENCRYPTED)
        elif not is_structured(digits):
            continue
        elif text := _only_legible(data):
            description = (
                "Encrypted by text-blind-watermark, which has only 256 keystreams. "
                "This is the only one that gives text."
            )
            yield Decoded(KIND, start, end, text, description, Penalty.GUESSED, ENCRYPTED)
        else:
            description = f"{secrets.locked} It has the form of text-blind-watermark."
            yield Decoded(KIND, start, end, None, description, Penalty.UNREAD, ENCRYPTED)


@cache
def _keystream(seed: int) -> bytes:
    """One whole period."""
    states = accumulate(range(256), lambda state, _: (13 * state + 95) % 256, initial=seed)
    return bytes(states)[1:]


def _decrypt(data: bytes, seed: int) -> bytes:
    stream = (_keystream(seed) * (len(data) // 256 + 1))[: len(data)]
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def _only_legible(data: bytes) -> str | None:
    if len(data) < _FEWEST_GUESSABLE_BYTES:
        return None
    opening = data[:_SCREENED_BYTES]
    seeds = (
        seed
        for seed in range(256)
        if "\ufffd" not in _decrypt(opening, seed).decode(errors="replace")[:-1]
    )
    texts = [
        text for seed in seeds if (text := message(_decrypt(data, seed), Tolerance.NO_FRAMING))
    ]
    texts = [text for text in texts if is_in_whole_scripts(text)]
    return texts[0] if len(texts) == 1 else None


def read_presence(text: str, positions: list[int]) -> Finding | None:
    """The older form: U+200C follows a character for 1, and a 1 stands at either end."""
    starts = np.array([position for position in positions if text[position] == "\u200c"], np.int64)
    if len(starts) < 8:
        return None
    visible_offsets = starts - starts[0] - np.arange(len(starts))
    size, rest = divmod(int(visible_offsets[-1]) - 1, 8)
    if rest or size < 3:
        return None
    bits = np.zeros(8 * size + 2, np.uint8)
    bits[visible_offsets] = 1
    payload = message(np.packbits(bits[1:-1]).tobytes(), Tolerance.NO_FRAMING)
    if not payload or len(set(payload)) < 3:
        return None
    description = "Text hidden by the older form of text-blind-watermark."
    return Finding(KIND, FindingClass.PAYLOAD, description, singles(starts), payload, whole=True)
