"""The text of HTML, XML or JSON, with the place of each character in the source.

Marking and cleaning edit the source through this view, so every other byte stays as it was.
"""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from wmtrace.core.edits import Edit, Edited

HTML_BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "button", "caption", "center"),
        *("dd", "details", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer"),
        *("form", "h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hr", "legend", "li"),
        *("main", "nav", "ol", "option", "p", "pre", "section", "summary", "table", "td"),
        *("textarea", "th", "title", "tr", "ul"),
    }
)
_TOKEN = re.compile(
    r"<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|<!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)"
    r"|<(?P<closing>/?)(?P<name>[A-Za-z][^\s/<>]*+)"
    r"""(?P<attributes>(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)>"""
    r"|<[?!][^<>]*+>",
    re.DOTALL,
)
_VALUE = re.compile(r"""=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""")
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8};?|#[xX][0-9a-fA-F]{1,8};?|[A-Za-z][A-Za-z0-9]{1,31};)")


class Piece(NamedTuple):
    """A stretch of the source and its text. If the two differ, it changes only as a whole."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Vocabulary:
    """What the tags of one markup language mean for its text."""

    breaks: frozenset[str]
    """Tags that part one paragraph or line from the next."""
    never_marked: frozenset[str] = frozenset()
    """Elements in which a mark would not be copied with the prose, or would do harm."""
    text_only_in: frozenset[str] | None = None
    raw: frozenset[str] = frozenset()
    """Elements whose content is not markup."""
    characters: tuple[tuple[str, str], ...] = ()
    """Empty elements that stand for a character."""


HTML = Vocabulary(
    breaks=HTML_BLOCKS | {"br"},
    never_marked=frozenset(
        {"title", "textarea", "select", "pre", "code", "svg", "math", "template"}
    ),
    raw=frozenset({"script", "style", "iframe", "noembed", "noframes", "xmp"}),
)
OFFICE = Vocabulary(
    breaks=frozenset({"w:p", "w:br", "w:cr", "a:p", "a:br", "si", "c"}),
    never_marked=frozenset({"w:del", "w:moveFrom", "a:fld", "w:fldSimple", "mc:Fallback"}),
    text_only_in=frozenset({"w:t", "a:t", "t"}),
    characters=(("w:tab", "\t"), ("w:softHyphen", "\xad"), ("w:noBreakHyphen", "\u2011")),
)
OPEN_DOCUMENT = Vocabulary(
    breaks=frozenset({"text:p", "text:h", "text:line-break", "text:note-citation"}),
    never_marked=frozenset(
        {
            *("office:annotation", "text:tracked-changes", "office:binary-data", "svg:title"),
            *("svg:desc", "office:automatic-styles", "presentation:notes", "text:note-citation"),
        }
    ),
    characters=(("text:tab", "\t"), ("text:s", " ")),
)


_INTERRUPTING = frozenset({"w:del", "w:moveFrom", "office:annotation"})


class _Role(Enum):
    PROSE = auto()
    UNMARKED = auto()
    APART = auto()
    """It stands amid the text in the source, but is not read there."""


class View:
    def __init__(self, source: str, pieces: Iterable[Piece]) -> None:
        self.source = source
        self._pieces = [piece for piece in pieces if piece.text]
        self.text = "".join(piece.text for piece in self._pieces)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece.text) for piece in self._pieces)]

    def edited(self, edits: Iterable[Edit], escape: Callable[[str], str] = str) -> str:
        """The source, after `edits` to the text."""
        in_source = (each for edit in edits for each in self._in_source(edit, escape))
        return Edited(self.source).apply(sorted(in_source)).text

    def _in_source(self, edit: Edit, escape: Callable[[str], str]) -> Iterator[Edit]:
        start, end, new = edit
        if start == end:
            yield from self._insertion(start, escape(new))
            return
        for offset, replacement in enumerate(_by_character(self.text[start:end], new), start):
            index = bisect_right(self._starts, offset) - 1
            piece = self._pieces[index]
            inside = offset - self._starts[index]
            if replacement is None or piece.start == piece.end:
                continue
            if piece.end - piece.start == len(piece.text):
                yield piece.start + inside, piece.start + inside + 1, escape(replacement)
            elif not inside:
                yield piece.start, piece.end, escape(replacement + piece.text[1:])

    def _insertion(self, offset: int, text: str) -> Iterator[Edit]:
        """It joins the character before it, and so takes that character's formatting."""
        index = bisect_right(self._starts, offset - 1) - 1
        piece = self._pieces[index]
        if piece.end - piece.start == len(piece.text):
            at = piece.start + offset - self._starts[index]
            yield at, at, text
        elif self.source.startswith("&", piece.start, piece.end):
            yield piece.end, piece.end, text
        elif offset > 1:
            yield from self._insertion(self._starts[index], text)


def _by_character(old: str, new: str) -> Iterator[str | None]:
    """What each character becomes, or None. Cleaning swaps letters, or else only deletes."""
    if len(old) == len(new):
        yield from (None if one == other else other for one, other in zip(old, new, strict=True))
        return
    kept = 0
    for character in old:
        stays = new.startswith(character, kept)
        kept += stays
        yield None if stays else ""


def prose(source: str, vocabulary: Vocabulary) -> View:
    """The text that may be marked."""
    pieces = _pieces(source, vocabulary)
    return View(source, (piece for piece, role in pieces if role is _Role.PROSE))


def everything(source: str, vocabulary: Vocabulary) -> View:
    """The text, then all else that could hide characters."""
    pieces = sorted(_pieces(source, vocabulary), key=lambda each: each[1] is _Role.APART)
    return View(source, (piece for piece, _ in pieces))


def expanded(
    source: str, start: int, end: int, escapes: re.Pattern[str], meaning: Callable[[str], str]
) -> Iterator[Piece]:
    for escape in escapes.finditer(source, start, end):
        yield Piece(start, escape.start(), source[start : escape.start()])
        yield Piece(*escape.span(), meaning(escape[0]))
        start = escape.end()
    yield Piece(start, end, source[start:end])


def _pieces(source: str, vocabulary: Vocabulary) -> Iterator[tuple[Piece, _Role]]:
    characters = dict(vocabulary.characters)
    unmarked: list[str] = []
    role = _Role.PROSE
    innermost = ""
    at = 0
    while True:
        token = _TOKEN.search(source, at)
        end = token.start() if token else len(source)
        if vocabulary.text_only_in is None or innermost in vocabulary.text_only_in:
            yield from ((piece, role) for piece in _text(source, at, end))
        elif source[at:end].strip():
            yield from _apart(source, at, end)
        if token is None:
            return
        at = token.end()
        name = (token["name"] or "").lower() if vocabulary.raw else token["name"] or ""
        attributes = token["attributes"] or ""
        opens = not token["closing"] and not attributes.endswith("/")
        innermost = name if opens else ""
        # With attributes, Word's tab element is a tab stop.
        if name in characters and (attributes.strip() == "/" or name == "text:s"):
            yield Piece(*token.span(), characters[name]), role
        elif name in vocabulary.breaks:
            yield Piece(at, at, "\n"), role
        if name in vocabulary.never_marked:
            if opens:
                unmarked.append(name)
            elif token["closing"] and name in unmarked:
                del unmarked[unmarked.index(name) :]
            inside = _Role.UNMARKED if _INTERRUPTING.isdisjoint(unmarked) else _Role.APART
            role = inside if unmarked else _Role.PROSE
        if token["comment"] or token["literal"]:
            yield from _apart(source, *token.span(token.lastgroup or 0))
        if "&" in attributes or not attributes.isascii():
            for value in _VALUE.finditer(source, *token.span("attributes")):
                yield from _apart(source, *value.span(value.lastindex or 0))
        if opens and name in vocabulary.raw:
            closing = re.compile(f"</{name}", re.IGNORECASE).search(source, at)
            end = closing.start() if closing else len(source)
            yield from _apart(source, at, end)
            at = end


def _text(source: str, start: int, end: int) -> Iterable[Piece]:
    return expanded(source, start, end, _REFERENCE, _referenced) if end > start else ()


def _apart(source: str, start: int, end: int) -> Iterator[tuple[Piece, _Role]]:
    for piece in (Piece(start, start, "\n"), *_text(source, start, end)):
        yield piece, _Role.APART


def _referenced(reference: str) -> str:
    return html.unescape(reference) or reference
