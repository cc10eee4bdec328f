"""Bytes written as variation selectors, as emojito and other emoji smugglers do."""

import re
from collections.abc import Iterator

from wmtrace.characters.codecs.base import HEXADECIMAL, Decoded, Secrets, Tolerance, message
from wmtrace.characters.structure import is_structured

KIND = "variation-selectors"
SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_STRETCH = re.compile(f"[{SELECTORS}]+(?:[^{SELECTORS}][{SELECTORS}]+){{0,2}}")
_OTHER = re.compile(f"[^{SELECTORS}]")
_BYTES = {0xFE00 + byte if byte < 16 else 0xE0100 + byte - 16: byte for byte in range(256)}
_EMOJI_STYLE = b"\x0f"
_IDEOGRAPH_VARIANTS = bytes(range(16, 32))


def selector_bytes(stretch: str) -> bytes:
    return _OTHER.sub("", stretch).translate(_BYTES).encode("latin-1")


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    for match in _STRETCH.finditer(run):
        data = selector_bytes(match[0])
        # An ideograph may have a selector of its own before the data.
        own = int(data[0] in _IDEOGRAPH_VARIANTS and data[0] != 0x1B)
        text = message(data[own:].strip(_EMOJI_STYLE), Tolerance.CLEAR_FRAMING)
        if text and text.strip() and len(data) - own >= 2:
            description = "UTF-8 text in variation selectors."
            yield Decoded(KIND, match.start() + own, match.end(), text, description)
        elif len(set(data)) > 4 and is_structured(match[0]):
            description = "Bytes in variation selectors, shown in hexadecimal."
            yield Decoded(KIND, *match.span(), data.hex(), description, details=HEXADECIMAL)
