"""steganographr: bytes in unpadded binary, between two U+FEFF."""

import re
from collections.abc import Iterator

from wmtrace.characters.codecs.base import Alphabet, Decoded, Secrets, utf8

_ALPHABET = Alphabet("\u200b\u200c\u2060\ufeff")
_FRAME = re.compile("3([01]{4,8}(?:2[01]{1,8})*)3")


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    for start, end, digits in _ALPHABET.stretches(run, 8):
        if frame := _FRAME.fullmatch(digits):
            text = utf8(bytes(int(byte, 2) for byte in frame[1].split("2")))
            if text and (len(text) > 1 or text.isalnum() or not text.isascii()):
                yield Decoded("steganographr", start, end, text, "Text hidden by steganographr.")
