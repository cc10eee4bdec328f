"""ASCII written in tag characters."""

import re
from collections.abc import Iterator

from wmtrace.characters.codecs.base import Decoded, Secrets, utf8
from wmtrace.characters.findings import FindingClass

_TAGS = "\U000e0000-\U000e00ff"
_STRETCH = re.compile(f"[{_TAGS}]+(?:[^{_TAGS}]{{1,2}}[{_TAGS}]+)*")
_FRAMING = b"\x01\x7f"
_SUBDIVISION = re.compile(rb"([a-z]{2})[a-z0-9]{1,3}\x7f")
_FLAG_DEBRIS = re.compile(rb"(?:(?:gbeng|gbsct|gbwls)\x7f?)*(?:gb(?:en?|sc?|wl?)?)?")


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    for match in _STRETCH.finditer(run):
        data = bytes(ord(tag) - 0xE0000 for tag in match[0] if "\U000e0000" <= tag <= "\U000e00ff")
        body = data.translate(None, _FRAMING)
        text = utf8(body) or body.decode("latin-1")
        if _FLAG_DEBRIS.fullmatch(data) or _names_a_region(data):
            description = "The tags of a regional flag that is broken, or that few devices draw."
            yield Decoded(
                "flag-tags", *match.span(), text, description, category=FindingClass.ANOMALY
            )
        elif len(text) >= 2:
            yield Decoded("tag-characters", *match.span(), text, "Text in Unicode tag characters.")


def _names_a_region(data: bytes) -> bool:
    if not (match := _SUBDIVISION.fullmatch(data)):
        return False
    from emoji import is_emoji

    return is_emoji("".join(chr(0x1F1E6 + letter - ord("a")) for letter in match[1]))
