"""The text of a page in reading order, then what its markup could hide."""

import re
from typing import NamedTuple

from lxml import etree

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.archives import Element
from wmtrace.inputs.documents.concealment import (
    Concealment,
    Hiding,
    Run,
    addresses_a_model,
    count_words,
)
from wmtrace.inputs.documents.document import Unread
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.formats.html import appearance, ordinary
from wmtrace.inputs.documents.formats.html.cascade import Cascade
from wmtrace.inputs.documents.markup import HTML_BLOCKS

_LAST_COUNTED_LINE = 65535
_SECONDS_FOR_STYLES = 2
_SECONDS_FOR_EACH_BYTE = 1e-5
_CODE = frozenset({"script", "style"})
_WORDED_ATTRIBUTES = frozenset({"alt", "title", "aria-label", "placeholder"})
_WORDED_METADATA = frozenset({"description", "keywords", "abstract"})
_WHITESPACE = re.compile(r"[ \t\r\n\f]+")
_LINE_END = re.compile(r"(?<![ \t])[ \t]++(?=\r?\n)")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>")
# In XHTML these are empty, but an HTML parser would take the rest of the page for their text.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b([^<>]*)/>")


def read(file: File) -> Extract:
    source = file.text()
    reader = _Reader(file)
    if (root := _parse(source)) is not None:
        reader.read(root)
    reader.shown.include("", reader.asides)
    reader.shown.add_line_ends(source)
    return reader.shown


def concealment_of(opening_tag: str) -> Concealment | None:
    """Of one element of a Markdown file."""
    root = _parse(opening_tag)
    if root is None or (element := root.find("body/*")) is None:
        return None
    style = Cascade(root, ()).declarations(element)
    return appearance.inside(appearance.Look(), element, style).concealment


def _parse(source: str) -> Element | None:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    root = etree.fromstring(source.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise InputError("this HTML is nested too deeply to read whole. Save it as plain text.")
    return root


def _line(element: Element) -> str:
    beyond_count = element.sourceline == _LAST_COUNTED_LINE
    return f"source line {element.sourceline}{' or later' if beyond_count else ''}"


class _Open(NamedTuple):
    """An element that has begun and not yet ended."""

    look: appearance.Look
    concealment: Concealment | None
    block: str
    is_preformatted: bool


class _Reader:
    def __init__(self, file: File) -> None:
        self._file = file
        self.shown = Extract()
        self.asides = Extract()
        self._runs: list[Run] = []
        self._open = [_Open(appearance.Look(), None, "the page", False)]
        self._has_shown_text = False

    def read(self, root: Element) -> None:
        on_screen = (each for each in root.iter("style") if each.get("media") != "print")
        sheets = [*self._file.stylesheets, *(each.text or "" for each in on_screen)]
        size = len(self._file.data) + sum(map(len, sheets))
        cascade = Cascade(root, sheets, _SECONDS_FOR_STYLES + _SECONDS_FOR_EACH_BYTE * size)
        if not cascade.is_complete:
            self.shown.unread.append(Unread("the style sheets", "they take too long to apply"))
        has_its_styles = bool(self._file.stylesheets) or self._file.in_mail
        page = ordinary.Page(root, cascade.switched_names, has_its_styles=has_its_styles)
        for top in (*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()):
            if not isinstance(top.tag, str):
                self._comment(top)
                continue
            for event, element in etree.iterwalk(top, events=("start", "end", "comment", "pi")):
                if event == "start":
                    self._start(element, cascade, page)
                    continue
                if event == "end":
                    self._end(element)
                else:
                    self._comment(element)
                self._text(element.tail)
        self._flush()

    def _comment(self, element: Element) -> None:
        place = f"comment on {_line(element)}"
        text = element.text or ""
        is_worded = count_words(text[:500]) >= 3 and not _MARKUP.search(text)
        if is_worded or not text.isascii() or addresses_a_model(text):
            concealment = Concealment(Hiding.COMMENT, ordinary.use_of_comment(text))
            self.asides.add_runs(place, [Run(text, concealment)], in_body=False)

    def _start(self, element: Element, cascade: Cascade, page: ordinary.Page) -> None:
        outer = self._open[-1]
        place = f"<{element.tag}> on {_line(element)}"
        if element.get("type") == "application/c2pa" or element.get("rel") == "c2pa-manifest":
            markup = etree.tostring(element, method="html", encoding="unicode", with_tail=False)
            self.asides.add(place, markup, in_body=False)
            self._open.append(outer)
            return
        for name, value in element.items():
            is_metadata = name == "content" and element.get("name") in _WORDED_METADATA
            is_worded = is_metadata or name in _WORDED_ATTRIBUTES
            add = self.asides.add_aside if is_worded else self.asides.add_technical
            add(f"{name} of {place}", value)
        if element.tag in HTML_BLOCKS:
            self._flush()
        look = appearance.inside(outer.look, element, cascade.declarations(element))
        concealment = outer.concealment
        if look is not outer.look and (concealment is None or not outer.look.removal):
            concealment = self._concealment(element, look, outer, page)
        block = place if element.tag in HTML_BLOCKS else outer.block
        self._open.append(
            _Open(look, concealment, block, outer.is_preformatted or element.tag == "pre")
        )
        if element.tag in _CODE:
            self.asides.add_technical(place, element.text or "")
        elif element.tag == "title":
            self.shown.add(
                place, _WHITESPACE.sub(" ", element.text or "").strip(" "), in_body=False
            )
        else:
            self._runs += [Run("\n")] * (element.tag == "br")
            self._text(element.text)

    def _concealment(
        self, element: Element, look: appearance.Look, outer: _Open, page: ordinary.Page
    ) -> Concealment | None:
        concealment = look.concealment
        if concealment is None or concealment == outer.look.concealment:
            return concealment and outer.concealment
        opens_mail = self._file.in_mail and not self._has_shown_text
        use = page.use_of(element, concealment, opens_mail=opens_mail)
        return Concealment(concealment.how, use)

    def _end(self, element: Element) -> None:
        if element.tag in HTML_BLOCKS:
            self._flush()
        self._open.pop()

    def _text(self, text: str | None) -> None:
        if not text:
            return
        current = self._open[-1]
        if current.is_preformatted:
            text = _LINE_END.sub("", text)
        else:
            text = _WHITESPACE.sub(" ", text)
            if not self._runs or self._runs[-1].text.endswith((" ", "\n")):
                text = text.removeprefix(" ")
        if text:
            self._runs.append(Run(text, current.concealment))
            self._has_shown_text |= not (current.concealment or text.isspace())

    def _flush(self) -> None:
        runs = self._runs.copy()
        self._runs.clear()
        while runs and not runs[-1].text.strip(" \t\n"):
            runs.pop()
        if runs:
            runs[-1] = runs[-1]._replace(text=runs[-1].text.rstrip(" \t\n"))
            self.shown.add_runs(self._open[-1].block, runs)
