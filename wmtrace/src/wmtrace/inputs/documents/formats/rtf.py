"""Rich Text Format, as Word, WordPad and TextEdit save it.

striprtf was tried. It drops the control words that stand for hidden characters, and all notes.
"""

import codecs
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.concealment import (
    TINY_POINTS,
    WHITE,
    Colour,
    Concealment,
    Hiding,
    Run,
    by_colour,
)
from wmtrace.inputs.documents.document import Unread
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
_BODY = ""
# Where a group's text goes. None is for groups without prose, and `\*` opens any such group.
_DESTINATIONS: dict[bytes, str | None] = {
    **dict.fromkeys(b"* fonttbl colortbl stylesheet info pict fldinst listtext pntext".split()),
    **dict.fromkeys((b"footnote", b"shptxt"), _BODY),
    **dict.fromkeys((b"title", b"subject", b"keywords", b"doccomm"), "properties"),
    b"annotation": "comment",
    b"shprslt": None,  # A second copy of a shape's text, for older programs.
}
_DELETION = "tracked deletion"
_CHANNELS = (b"red", b"green", b"blue")
_UTF16 = "utf-16-le"
_CODE_PAGES = {
    0: "cp1252", 130: "johab",
    77: "mac_roman", 128: "cp932", 129: "cp949", 134: "cp936", 136: "cp950", 161: "cp1253",
    162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251",
    222: "cp874", 238: "cp1250",
}  # fmt: skip


@dataclass
class _Characters:
    """The formatting that `\\plain` resets. Colours are indices into the colour table."""

    font: int | None = None
    ink: int = 0
    background: int = 0
    is_tiny: bool = False
    vanishes: bool = False
    is_deleted: bool = False


@dataclass
class _Group:
    characters: _Characters
    destination: str | None = _BODY
    paragraph_background: int = 0
    in_table: bool = False
    in_shape: bool = False
    fallback_length: int = 1
    """How many characters follow each `\\u` for the sake of older readers."""
    unicode_destination: str | None = None
    """Inside `\\upr`, which has its text twice, where the Unicode copy goes."""


class _Piece(NamedTuple):
    destination: str
    concealment: Concealment | None
    encoding: str
    data: bytes


def read(file: File) -> Extract:
    found, asides = Extract(), Extract()
    reader = _Reader(file.data)
    number = 1
    for (destination, concealment), pieces in groupby(reader.pieces(), lambda piece: piece[:2]):
        text = _decoded(pieces)
        if destination != _BODY:
            place = (
                "document properties"
                if destination == "properties"
                else f"paragraph {number}, {destination}"
            )
            asides.add_aside(place, text.replace(_PARAGRAPH, "\n"))
            continue
        *whole, rest = text.split(_PARAGRAPH)
        for paragraph in whole:
            found.add_runs(f"paragraph {number}", [Run(paragraph, concealment)], "\n")
            number += 1
        found.add_runs(f"paragraph {number}", [Run(rest, concealment)], "")
    found.extend("\n")
    found.include("", asides)
    found.unread += [
        Unread(f"embedded object {n}", "it is binary") for n in range(1, reader.objects + 1)
    ]
    return found


def _decoded(pieces: Iterator[_Piece]) -> str:
    """A character may take several bytes, or two halves of a surrogate pair."""
    units: list[bytes] = []
    for encoding, run in groupby(pieces, lambda piece: piece.encoding):
        data = b"".join(piece.data for piece in run)
        units.append(
            data if encoding == _UTF16 else data.decode(encoding, "replace").encode(_UTF16)
        )
    return b"".join(units).decode(_UTF16, "replace")


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._groups = [_Group(_Characters())]
        self._encodings: dict[int | None, str] = {}
        self._default_encoding = "cp1252"
        self._default_font = 0
        self._colours: list[Colour] = []
        self._channels = dict.fromkeys(_CHANNELS, 0)
        self._in_colour_table = False
        self._has_shaded_cells = b"\\clcbpat" in data
        self._has_backdrop = b"\\shpfblwtxt1" in data or b"\\viewbksp1" in data
        self.objects = 0

    def pieces(self) -> Iterator[_Piece]:
        at = skipping = 0
        while token := _TOKEN.search(self._data, at):
            at = token.end()
            word = token["word"] or token["symbol"]
            number = int(token["number"]) if token["number"] else None
            if token["brace"]:
                skipping = 0
                self._brace(token["brace"])
                if len(self._groups) < 2:
                    return
            elif not word:
                text = token["text"] or bytes.fromhex(token["byte"].decode())
                yield from self._text(text[skipping:], None)
                skipping = max(0, skipping - len(text))
            elif word == b"bin":
                at += max(0, number or 0)
            elif skipping:
                skipping -= 1
            elif word == b"u":
                skipping = self._groups[-1].fallback_length
                yield from self._text(((number or 0) % 2**16).to_bytes(2, "little"), _UTF16)
            elif word in _CHARACTERS:
                yield from self._text(_CHARACTERS[word].encode(_UTF16), _UTF16)
            else:
                self._control(word, number)
        raise InputError("this RTF file is cut short. Copy it again, or open it and save it.")

    def _brace(self, brace: bytes) -> None:
        self._in_colour_table = False
        if brace == b"}":
            self._groups.pop()
            return
        group = copy(self._groups[-1])
        group.characters = copy(group.characters)
        self._groups.append(group)
        if len(self._groups) > DEEPEST:
            raise RecursionError

    def _text(self, data: bytes, encoding: str | None) -> Iterator[_Piece]:
        group = self._groups[-1]
        if self._in_colour_table:
            red, green, blue = self._channels.values()
            self._colours += [(red, green, blue)] * data.count(b";")
        if not data or group.destination is None:
            return
        font = group.characters.font
        font = self._default_font if font is None else font
        encoding = encoding or self._encodings.get(font, self._default_encoding)
        destination = _DELETION if group.characters.is_deleted else group.destination
        yield _Piece(destination, self._concealment(group), encoding, data)

    def _concealment(self, group: _Group) -> Concealment | None:
        characters = group.characters
        if characters.vanishes:
            return Concealment(Hiding.HIDDEN)
        if characters.is_tiny:
            return Concealment(Hiding.TINY)
        if not 0 < characters.ink < len(self._colours):
            return None
        shading = characters.background or group.paragraph_background
        if 0 < shading < len(self._colours):
            background = self._colours[shading]
        elif self._has_backdrop or group.in_shape or (group.in_table and self._has_shaded_cells):
            background = None
        else:
            background = WHITE
        return by_colour(self._colours[characters.ink], background)

    def _control(self, word: bytes, given: int | None) -> None:
        group = self._groups[-1]
        characters = group.characters
        number = given or 0
        if word in _DESTINATIONS:
            group.destination = _DESTINATIONS[word]
            group.in_shape |= word == b"shptxt"
            self._in_colour_table = word == b"colortbl"
        match word:
            case b"f":
                characters.font = number
            case b"plain":
                group.characters = _Characters()
            case b"fs":
                characters.is_tiny = 0 < number <= 2 * TINY_POINTS
            case b"cf":
                characters.ink = number
            case b"cb" | b"chcbpat" | b"highlight":
                characters.background = number
            case b"v":
                characters.vanishes = given != 0
            case b"deleted":
                characters.is_deleted = given != 0
            case b"pard":
                group.paragraph_background = 0
                group.in_table = False
            case b"cbpat":
                group.paragraph_background = number
            case b"intbl":
                group.in_table = True
            case b"uc":
                group.fallback_length = max(0, number)
            case b"upr":
                group.unicode_destination = group.destination
                group.destination = None
            case b"ud":
                group.destination = group.unicode_destination
            case b"objdata":
                self.objects += 1
            case b"red" | b"green" | b"blue":
                self._channels[word] = number
            case b"deff":
                self._default_font = number
            case b"fcharset" if number in _CODE_PAGES:
                self._encodings[characters.font] = _CODE_PAGES[number]
            case b"cpg":
                self._encodings[characters.font] = _code_page(number)
            case b"ansicpg":
                self._default_encoding = _code_page(number)
            case b"mac":
                self._default_encoding = "mac_roman"
            case _:
                pass


def _code_page(number: int) -> str:
    try:
        return codecs.lookup(f"cp{number}").name
    except LookupError:
        return "cp1252"
