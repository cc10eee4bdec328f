"""Word documents: body, tables, text boxes, headers, notes, comments and tracked changes."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.archives import Archive, Element, local_name, opened
from wmtrace.inputs.documents.extract import Extract, File

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_PARTS = ("document", "header", "footer", "footnotes", "endnotes", "comments")
_PART = re.compile(rf"word/({'|'.join(_PARTS)})(\d{{0,9}})\.xml")
_PROPERTIES = "docProps/core.xml"
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "softHyphen": "\xad", "noBreakHyphen": "\u2011"}
_CHANGES = {
    "ins": "tracked insertion",
    "moveTo": "tracked insertion",
    "del": "tracked deletion",
    "moveFrom": "tracked deletion",
}
_NUMBERED = {
    "p": "paragraph",
    "tbl": "table",
    "tr": "row",
    "tc": "cell",
    "txbxContent": "text box",
    "comment": "comment",
    "footnote": "footnote",
    "endnote": "endnote",
}
# Formatting, and the second copy of a drawing that is kept for older programs.
_IGNORED = {"pPr", "rPr", "tblPr", "tcPr", "sectPr", "Fallback"}


def read(file: File) -> Extract:
    if file.data.startswith(_COMPOUND_FILE):
        raise InputError(
            "this Word file is encrypted, or in the old .doc format. "
            "Save it as .docx without a password."
        )
    with opened(file.data, "Word") as archive:
        return _Reader().read(archive)


class _Reader:
    def __init__(self) -> None:
        self.found = Extract()
        self.deleted = Extract()

    def read(self, archive: Archive) -> Extract:
        parts = [match for name in archive.names if (match := _PART.fullmatch(name))]
        parts.sort(key=lambda part: (_PARTS.index(part[1]), int(part[2] or 0)))
        if not parts or parts[0][1] != "document":
            raise zipfile.BadZipFile
        properties = archive.names & {_PROPERTIES}
        archive.reserve([*(part[0] for part in parts), *properties])
        for done, part in enumerate(parts):
            progress.report("Reading the document", done, len(parts))
            place = (f"{part[1]} {part[2] or 1}",) if part[1] in ("header", "footer") else ()
            self._container(archive.parse(part[0]), place, Counter())
        self.found.parts += self.deleted.parts
        for name in properties:
            for element in archive.parse(name):
                self.found.add_aside(
                    f"document properties, {local_name(element)}", element.text or ""
                )
        return self.found

    def _container(self, element: Element, place: tuple[str, ...], seen: Counter[str]) -> None:
        for child in element:
            name = local_name(child)
            if name in _IGNORED or any(map(_is_separator, child.values())):
                continue
            if name not in _NUMBERED:
                self._container(child, place, seen)
                continue
            seen[name] += 1
            inner = (*place, f"{_NUMBERED[name]} {seen[name]}")
            if name == "p":
                self._paragraph(child, inner)
            else:
                self._container(child, inner, Counter())

    def _paragraph(self, element: Element, place: tuple[str, ...]) -> None:
        boxes: list[Element] = []
        pieces = list(_pieces(element, "", boxes))
        name = ", ".join(place)
        for change, group in groupby(pieces, itemgetter(0)):
            text = "".join(piece for _, piece in group)
            if change == _CHANGES["del"]:
                self.deleted.add(f"{name}, {change}", text, "\n")
            else:
                self.found.add(f"{name}, {change}" if change else name, text, "")
        self.found.add(name, "", "\n")
        for number, box in enumerate(boxes, 1):
            self._container(box, (*place, f"text box {number}"), Counter())


def _is_separator(attribute: str) -> bool:
    """Word stores the rule above the footnotes as a footnote."""
    return attribute in ("separator", "continuationSeparator", "continuationNotice")


def _pieces(element: Element, change: str, boxes: list[Element]) -> Iterator[tuple[str, str]]:
    """A paragraph's text in order, with the tracked change that each piece belongs to."""
    for child in element:
        name = local_name(child)
        if name in ("t", "delText"):
            yield change, child.text or ""
        elif name in _CHARACTERS:
            yield change, _CHARACTERS[name]
        elif name == "txbxContent":
            boxes.append(child)
        elif name not in _IGNORED:
            yield from _pieces(child, _CHANGES.get(name, change), boxes)
