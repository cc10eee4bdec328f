"""Marking a copy of a text with WMTrace's own zero-width format."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from wmtrace.characters.codecs import zero_width
from wmtrace.characters.inspection import check_text
from wmtrace.core.errors import InputError

if TYPE_CHECKING:
    import regex

SPACING = 240
"""Code points between copies, at most. An excerpt of 300 therefore holds a whole one."""
_VISIBLE = re.compile(r"\S")
NO_ROOM = "this text's capacity is 0 bytes: it has no place for a mark. Supply more text."


def embed(text: str, payload: str | bytes, *, secret: bytes | None = None) -> str:
    """`text` with `payload` hidden throughout it, encrypted if there is a `secret`."""
    mark = write_mark(payload, secret=secret)
    bounds = [0, *places_for_marks(text), len(text)]
    if len(bounds) == 2:
        raise InputError(NO_ROOM)
    return mark.join(text[start:end] for start, end in pairwise(bounds))


def write_mark(
    payload: str | bytes, *, secret: bytes | None, padded_to: int = 0, is_recipient: bool = False
) -> str:
    """`padded_to` is a length in bytes that hides how long the payload is."""
    data = _payload_bytes(payload)
    if len(data) > zero_width.LARGEST_PAYLOAD:
        raise InputError(
            f"the payload is {len(data)} bytes and a mark's capacity is "
            f"{zero_width.LARGEST_PAYLOAD} bytes. Use a shorter one, such as a copy number."
        )
    contents = zero_width.Contents(data, isinstance(payload, bytes), is_recipient)
    if secret is None:
        return zero_width.write_open(contents)
    return zero_width.write_sealed(contents, secret, padded_to)


def places_for_marks(text: str) -> list[int]:
    check_text(text)
    if zero_width.is_marked(text):
        raise InputError(
            "the text already carries a WMTrace mark, and two would point to two copies. "
            "Mark the original, or run `wmtrace clean` first."
        )
    return list(_places(text))


def _payload_bytes(payload: str | bytes) -> bytes:
    if not isinstance(payload, str | bytes) or not payload:
        raise InputError("the payload must be some text or bytes, such as a copy number.")
    try:
        return payload.encode() if isinstance(payload, str) else payload
    except UnicodeEncodeError:
        raise InputError("the payload is not valid Unicode. Pass it as bytes.") from None


@cache
def _boundaries() -> "list[regex.Pattern[str]]":
    """Places for a mark, best first. Each finds the last one in its window."""
    import regex

    free = r"(?<![\p{ccc=9}\p{GCB=Prepend}\u200d\r])(?![\p{GCB=Extend}\p{GCB=SM}\p{M}\u200d])"
    unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]"
    patterns = (
        r"(?<=(?:^|\s)[\p{L}\p{M}]{1,40})(?= [\p{L}])",  # After a plain word: not in a link.
        r"(?<=[\p{L}\p{M}\p{N}])(?=[\s\u200b\u3001\u3002\uff0c])",
        rf"(?<={unspaced})(?=\p{{Lo}})(?={unspaced})",
        r"(?<=\S)(?=\s)",
    )
    return [regex.compile(f"(?r){free}{pattern}") for pattern in patterns]


def _places(text: str) -> Iterator[int]:
    """Cluster boundaries at most SPACING apart, not counting blank lines. A short text gets one.

    Each follows a visible character: a mark amid blanks would make a line of its own.
    """
    end = len(text.rstrip())
    done = 0
    while done == 0 or end - done > SPACING:
        place = _place_after(text, done) or _place_after(text, _next_visible(text, done))
        if place is None:
            return
        yield place
        done = place


def _next_visible(text: str, start: int) -> int:
    match = _VISIBLE.search(text, start)
    return match.start() if match else len(text)


def _place_after(text: str, start: int) -> int | None:
    import regex

    window = text[start : start + SPACING + 1]
    if not window.strip():
        return None
    earliest = SPACING // 3 if len(window.rstrip()) > SPACING // 2 and len(window) > SPACING else 1
    for boundary in _boundaries():
        if match := boundary.search(window, earliest):
            return start + match.start()
    # No words at all. The mark's characters are transparent to joining, so any boundary does.
    last = None
    for cluster in regex.finditer(r"\X", text, pos=start):
        if cluster.end() == len(text) or (last and cluster.end() > start + SPACING):
            break
        last = last if cluster[0].isspace() else cluster.end()
    return last
