"""Rich Text Format, as Word, WordPad and TextEdit save it.

striprtf was tried. It drops the control words that stand for hidden characters, and all notes.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.extract import Extract, File

DEEPEST = 2048
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})"
    rb"|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_PARAGRAPH = "\u2029"
_CHARACTERS = {
    **dict.fromkeys((b"par", b"\n", b"\r", b"cell", b"nestcell", b"sect", b"page"), _PARAGRAPH),
    b"line": "\n", b"tab": "\t", b"\\": "\\", b"{": "{", b"}": "}",
    b"~": "\xa0", b"-": "\xad", b"_": "\u2011", b"bullet": "\u2022",
    b"enspace": "\u2002", b"emspace": "\u2003", b"qmspace": "\u2005",
    b"endash": "\u2013", b"emdash": "\u2014",
    b"lquote": "\u2018", b"rquote": "\u2019", b"ldblquote": "\u201c", b"rdblquote": "\u201d",
    b"zwbo": "\u200b", b"zwnj": "\u200c", b"zwj": "\u200d", b"zwnbo": "\u2060",
    b"ltrmark": "\u200e", b"rtlmark": "\u200f",
}  # fmt: skip
# Groups that hold no prose. `\*` opens any group that a reader may ignore.
_UNSEEN = frozenset(b"* fonttbl colortbl stylesheet info pict fldinst listtext pntext".split())
_SEEN_ANYWAY = (b"annotation", b"footnote", b"shptxt")
_CODE_PAGES = {
    77: "mac_roman", 128: "cp932", 129: "cp949", 134: "cp936", 136: "cp950", 161: "cp1253",
    162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251",
    222: "cp874", 238: "cp1250",
}  # fmt: skip


@dataclass
class _Group:
    seen: bool = True
    font: int = 0
    fallback_length: int = 1
    """How many characters follow each `\\u` for the sake of older readers."""


def read(file: File) -> Extract:
    # A character may take several bytes, or two halves of a surrogate pair.
    runs = groupby(_pieces(file.data), key=lambda piece: piece[1])
    joined = b"".join(
        _as_utf16(b"".join(piece for piece, _ in run), encoding) for encoding, run in runs
    )
    found = Extract()
    for number, text in enumerate(joined.decode("utf-16-le", "replace").split(_PARAGRAPH), 1):
        found.add(f"paragraph {number}", text, "\n")
    return found


def _as_utf16(data: bytes, encoding: str) -> bytes:
    return data if encoding == "utf-16-le" else data.decode(encoding, "replace").encode("utf-16-le")


def _pieces(data: bytes) -> Iterator[tuple[bytes, str]]:
    """The bytes of the prose, each with its encoding."""
    groups, fonts = [_Group()], dict[int, str]()
    default, at, skipping = "cp1252", 0, 0
    while token := _TOKEN.search(data, at):
        at, group = token.end(), groups[-1]
        word, number = token["word"] or token["symbol"], int(token["number"] or 0)
        if token["brace"]:
            groups.append(replace(group)) if token["brace"] == b"{" else groups.pop()
            skipping = 0
            if len(groups) > DEEPEST:
                raise RecursionError
            if len(groups) < 2:
                return
        elif not word:
            text = token["text"] or bytes.fromhex(token["byte"].decode())
            text, skipping = text[skipping:], max(0, skipping - len(text))
            if text and group.seen:
                yield text, fonts.get(group.font, default)
        elif word == b"bin":
            at += max(0, number)
        elif skipping:
            skipping -= 1
        elif word == b"u":
            skipping = group.fallback_length
            if group.seen:
                yield (number % 2**16).to_bytes(2, "little"), "utf-16-le"
        elif word in _CHARACTERS and group.seen:
            yield _CHARACTERS[word].encode("utf-16-le"), "utf-16-le"
        elif word in _UNSEEN or word in _SEEN_ANYWAY:
            group.seen = word in _SEEN_ANYWAY
        elif word == b"uc":
            group.fallback_length = max(0, number)
        elif word in (b"f", b"deff"):
            group.font = number
        elif word == b"fcharset" and number in _CODE_PAGES:
            fonts[group.font] = _CODE_PAGES[number]
        elif word == b"ansicpg":
            default = _code_page(number)
    raise InputError("this RTF file is cut short. Copy it again, or open it and save it.")


def _code_page(number: int) -> str:
    try:
        return codecs.lookup(f"cp{number}").name
    except LookupError:
        return "cp1252"
