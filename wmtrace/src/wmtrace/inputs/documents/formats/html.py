"""HTML: the text that a browser shows, then what the markup could hide."""

import re

from lxml import etree

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.extract import Extract, File

_BLOCKS = frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "button",
        "caption",
        "center",
        "dd",
        "details",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "head",
        "header",
        "hr",
        "legend",
        "li",
        "main",
        "nav",
        "ol",
        "option",
        "p",
        "pre",
        "section",
        "summary",
        "table",
        "td",
        "textarea",
        "th",
        "title",
        "tr",
        "ul",
    ]
)
_LAST_COUNTED_LINE = 65535
_CODE = frozenset({"script", "style"})
_WHITESPACE = re.compile(r"[ \t\r\n\f]+")
_LINE_END = re.compile(r"(?<![ \t])[ \t]++(?=\r?\n)")
_TAB_AFTER_SPACES = re.compile(r" \t[ \t]{0,80}\r?\n")

Element = etree._Element


def read(file: File) -> Extract:
    source = file.text()
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(source.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise InputError("this HTML is nested too deeply to read whole. Save it as plain text.")
    reader = _Reader()
    if root is not None:
        for top in (*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()):
            reader.read(top)
    found = Extract(reader.shown.parts + reader.asides.parts)
    # A browser drops whitespace at the ends of lines, but data can lie there.
    if _TAB_AFTER_SPACES.search(source):
        ends = (line[len(line.rstrip(" \t")) :] for line in source.splitlines())
        found.add("whitespace at the ends of the source's lines", "\n".join(ends))
    return found


def _line(element: Element) -> str:
    beyond_count = element.sourceline == _LAST_COUNTED_LINE
    return f"source line {element.sourceline}{' or later' if beyond_count else ''}"


class _Reader:
    def __init__(self) -> None:
        self.shown = Extract()
        self.asides = Extract()
        self._pieces: list[str] = []
        self._blocks: list[str] = ["the page"]
        self._preformatted = 0

    def read(self, top: Element) -> None:
        if not isinstance(top.tag, str):
            self._comment(top)
        else:
            for event, element in etree.iterwalk(top, events=("start", "end", "comment", "pi")):
                if event == "start":
                    self._open(element)
                    continue
                if event == "end":
                    self._close(element)
                else:
                    self._comment(element)
                self._text(element.tail)
        self._flush()

    def _comment(self, element: Element) -> None:
        place, text = f"comment on {_line(element)}", element.text or ""
        (self.asides.add if "C2PA MANIFEST" in text else self.asides.add_aside)(place, text)

    def _open(self, element: Element) -> None:
        place = f"<{element.tag}> on {_line(element)}"
        if element.get("type") == "application/c2pa" or element.get("rel") == "c2pa-manifest":
            markup = etree.tostring(element, method="html", encoding="unicode", with_tail=False)
            self.asides.add(place, markup)
            return
        for name, value in element.items():
            self.asides.add_aside(f"{name} of {place}", value)
        if element.tag in _CODE:
            self.asides.add_aside(place, element.text or "")
            return
        if element.tag in _BLOCKS:
            self._flush()
            self._blocks.append(place)
        self._preformatted += element.tag == "pre"
        if element.tag == "br":
            self._pieces.append("\n")
        self._text(element.text)

    def _close(self, element: Element) -> None:
        if element.tag in _BLOCKS and len(self._blocks) > 1:
            self._flush()
            self._blocks.pop()
        self._preformatted -= element.tag == "pre"

    def _text(self, text: str | None) -> None:
        if text:
            self._pieces.append(text if self._preformatted else _WHITESPACE.sub(" ", text))

    def _flush(self) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        if not self._preformatted:
            text = re.sub("  +", " ", text).replace("\n ", "\n")
        if text := _LINE_END.sub("", text).strip(" \t\n"):
            self.shown.add(self._blocks[-1], text)
