"""C2PA manifests: in variation selectors, in HTML, and between delimiters. Never verified."""

import re
from collections.abc import Iterator

from wmtrace.characters.codecs.base import Decoded, Secrets, Tolerance, message
from wmtrace.characters.codecs.variation_selectors import SELECTORS, selector_bytes
from wmtrace.characters.findings import Finding, listed

KIND = "c2pa"
_UNVERIFIED = (("verified", False),)
_SIGNATURE = "".join(chr(0xE0100 + byte - 16) for byte in b"C2PATXT") + "\ufe00"
_STRETCH = re.compile(f"[{SELECTORS}]+")
_HEADER_BYTES = 13
_LARGEST_SHOWN = 2**16

_BEGIN = "-----BEGIN C2PA MANIFEST-----"
_BLOCK = re.compile(
    rf"{_BEGIN}\s{{1,99}}((?:https?|data):\S++)\s{{1,99}}-----END C2PA MANIFEST-----"
)
_SCRIPT = re.compile(
    r"""<script\s[^<>]{0,200}?type=["']?application/c2pa["']?[^<>]{0,200}>"""
    r"()\s*+[A-Za-z0-9+/=][A-Za-z0-9+/=\s]*+</script>"
)
_LINK = re.compile(
    r"""<link(?=[^<>]{0,2000}?\srel=["']?c2pa-manifest)"""
    r"""[^<>]{0,2000}?\shref=["']?([^\s"'<>]{1,2000}+)[^<>]{0,2000}>"""
)
# A manual's "...", or a template's "{url}", "$url" or "%s".
_PLACEHOLDER = re.compile(r"\A\W+\Z|[{}]|\A[$%]")


def read(run: str, _: Secrets) -> Iterator[Decoded]:
    start = run.find(_SIGNATURE)
    if start < 0 or not (stretch := _STRETCH.match(run, start)):
        return
    data = selector_bytes(run[start : min(stretch.end(), start + _HEADER_BYTES + _LARGEST_SHOWN)])
    size = int.from_bytes(data[9:_HEADER_BYTES])
    whole = stretch.end() - start >= _HEADER_BYTES + size
    state = f"of {size:,} bytes" if whole else "that is cut short"
    yield Decoded(
        KIND,
        start - run.endswith("\ufeff", 0, start),
        stretch.end(),
        message(data[_HEADER_BYTES : _HEADER_BYTES + size], Tolerance.LITTLE_FRAMING),
        f"A C2PA manifest {state} is present and unverified.",
        details=_UNVERIFIED,
    )


def find_in_markup(text: str) -> Iterator[Finding]:
    patterns = [_BLOCK] if _BEGIN in text else []
    if "<" in text and "c2pa" in text:
        patterns += [_SCRIPT, _LINK]
    for pattern in patterns:
        for match in pattern.finditer(text):
            if match[1] and _PLACEHOLDER.search(match[1]):
                continue
            address = match[1] if match[1] and not match[1].startswith("data:") else None
            what = "A link to a C2PA manifest" if address else "A C2PA manifest"
            description = f"{what} is present and unverified."
            decoded = Decoded(KIND, 0, 0, address, description, details=_UNVERIFIED)
            yield decoded.finding(listed([match.span()]))
