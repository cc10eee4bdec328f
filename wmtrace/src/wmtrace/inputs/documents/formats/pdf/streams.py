"""A quick look into a PDF's streams, before PDFium opens them with no limit of its own."""

import re
import zlib
from typing import NamedTuple

from wmtrace.core.errors import InputError

MOST_PAGES = 10_000
MOST_EXPANSION = 100
_ALWAYS_ALLOWED_BYTES = 2 * 2**20
_LONGEST_DICTIONARY = 4096
_STREAM = re.compile(rb"stream(?<!endstream)\r?\n")
_NOT_DRAWING = re.compile(
    rb"/Subtype\s*/(?:Image|Type1C|CIDFontType0C|OpenType)|/Length1|/EmbeddedFile|/XRef|/N\s+[134]\b"
)
_NOT_SEEN_INTO = (b"/Encrypt", b"/LZWDecode", b"/ASCII85Decode", b"/ASCIIHexDecode")
_FORM = re.compile(rb"/Subtype\s*/Form")
_MAPS_TO_HIDDEN = re.compile(
    rb"(?i)> *<(?:200[b-f]|202[a-e]|206[0-9]|fe0[0-9a-f]|feff|db4[0-3]....)>"
)


class Survey(NamedTuple):
    may_multiply: bool
    """Forms are drawn so often that the pages may expand past the limit."""
    may_map_hidden: bool
    """A font may have glyphs for hidden characters."""
    may_have_marks: bool
    """Some text may have a replacement, or lie in a layer."""


def allowance(data: bytes) -> int:
    return _ALWAYS_ALLOWED_BYTES + MOST_EXPANSION * len(data)


def over_expanding() -> InputError:
    return InputError(
        f"this PDF expands to over {MOST_EXPANSION} times its size, or has over {MOST_PAGES:,} "
        "pages. Export the pages to examine, or supply its source."
    )


def survey(data: bytes) -> Survey:
    left = allowance(data)
    is_opaque = any(name in data for name in _NOT_SEEN_INTO)
    maps_hidden = has_marks = is_opaque
    largest_form = draws = 0
    nesting = 1
    for start in _STREAM.finditer(data):
        dictionary = data[max(0, start.start() - _LONGEST_DICTIONARY) : start.start()]
        dictionary = dictionary.rpartition(b" obj")[2]
        is_form = _FORM.search(dictionary)
        if not is_form and _NOT_DRAWING.search(dictionary):
            continue
        content = _inflated(data[start.end() : data.find(b"endstream", start.end())], left)
        left -= len(content)
        if left <= 0:
            raise over_expanding()
        maps_hidden |= b"beginbf" in content and bool(_MAPS_TO_HIDDEN.search(content))
        has_marks |= b"/ActualText" in content or b"/OC" in content
        draws += (count := content.count(b" Do"))
        if is_form:
            largest_form = max(largest_form, len(content))
            nesting = min(nesting * max(1, count), left)
    return Survey(
        largest_form * draws * nesting > left, maps_hidden, has_marks or b"/ActualText" in data
    )


def _inflated(content: bytes, limit: int) -> bytes:
    try:
        for _ in range(3):  # A stream may name the filter more than once.
            content = zlib.decompressobj().decompress(content, limit) or content
    except zlib.error:
        pass
    return content
