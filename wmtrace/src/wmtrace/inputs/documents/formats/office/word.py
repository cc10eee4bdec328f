"""Word documents: body, tables, text boxes, headers, notes, comments and tracked changes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from wmtrace.core import progress
from wmtrace.inputs.documents.archives import Archive, Element, attribute, local_name, opened
from wmtrace.inputs.documents.concealment import WHITE, Concealment, Hiding, Run, hex_colour
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.formats.office import package
from wmtrace.inputs.documents.formats.office.word_styles import Look, Styles, shaded
from wmtrace.inputs.documents.registry import include_file

_PARTS = ("document", "header", "footer", "footnotes", "endnotes", "comments", "glossary/document")
_PART = re.compile(rf"word/({'|'.join(_PARTS)})(\d{{0,9}})\.xml")
_OUTSIDE_BODY = ("comments", "glossary/document")
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "softHyphen": "\xad", "noBreakHyphen": "\u2011"}
_INSERTION = "tracked insertion"
_DELETION = "tracked deletion"
_FIELD_CODE = "field code"
_CHANGES = {"ins": _INSERTION, "moveTo": _INSERTION, "del": _DELETION, "moveFrom": _DELETION}
_NUMBERED = {
    "p": "paragraph",
    "tbl": "table",
    "tr": "row",
    "tc": "cell",
    "comment": "comment",
    "footnote": "footnote",
    "endnote": "endnote",
    "altChunk": "inserted file",
}
_FORMATTING = {"pPr", "tblPr", "tcPr", "trPr", "sectPr", "tblGrid", "sdtPr"}
# Word stores the rule above the footnotes as a footnote.
_SEPARATORS = ("separator", "continuationSeparator", "continuationNotice")
_EMU_PER_TWIP = 635
_USUAL_MARGIN_EMU = 914_400
_LARGEST_MARGIN_EMU = 2 * _USUAL_MARGIN_EMU
_LETTER_PAPER_TWIPS = {"w": 12_240, "h": 15_840}

_Place = tuple[str, ...]


class _Piece(NamedTuple):
    role: str
    """Empty for ordinary text."""
    run: Run


def read(file: File) -> Extract:
    with opened(file, "Word") as archive:
        return _Reader(archive).read()


class _Reader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._found = Extract()
        self._asides = Extract()
        has_styles = "word/styles.xml" in archive.names
        self._styles = Styles(archive.parse("word/styles.xml") if has_styles else None)
        self._part = ""
        self._in_body = True
        self._page_size: Element | None = None

    def read(self) -> Extract:
        parts = [match for name in self._archive.names if (match := _PART.fullmatch(name))]
        parts.sort(key=lambda part: (_PARTS.index(part[1]), int(part[2] or 0)))
        if not parts or parts[0][1] != "document":
            raise LookupError("no main part")
        roots = [self._archive.parse(part[0]) for part in parts]
        self._page_size = roots[0].find("{*}body/{*}sectPr/{*}pgSz")
        colour = hex_colour(attribute(roots[0].find("{*}background"), "color")) or WHITE
        has_backdrop = _has_backdrop(roots[0]) or any(
            _has_backdrop(root, taller_than=_USUAL_MARGIN_EMU) for root in roots[1:]
        )
        for done, (part, root) in enumerate(zip(parts, roots, strict=True)):
            progress.report("Reading the document", done, len(parts))
            self._part = part[0]
            self._in_body = part[1] not in _OUTSIDE_BODY
            package.choose_alternatives(root)
            place = _place_of_part(part[1], part[2])
            page = self._styles.of_page(None if has_backdrop or _has_backdrop(root) else colour)
            self._container(root, place, page, Counter())
            package.add_alternative_texts(self._asides, ", ".join(place), root)
        self._found.include("", self._asides)
        package.add_remaining_parts(self._found, self._archive)
        return self._found

    def _container(self, element: Element, place: _Place, look: Look, seen: Counter[str]) -> None:
        for child in element:
            name = local_name(child)
            if name in _FORMATTING:
                continue
            if attribute(child, "type") in _SEPARATORS:
                self._asides.add_aside("separator of the notes", package.run_text(child))
                continue
            if name not in _NUMBERED:
                self._container(child, place, look, seen)
                continue
            seen[name] += 1
            inner = (*place, f"{_NUMBERED[name]} {seen[name]}")
            if name == "p":
                self._paragraph(child, inner, look)
            elif name == "altChunk":
                self._inserted_file(child, inner)
            elif name == "tbl":
                self._container(child, inner, self._styles.of_table(look, child), Counter())
            else:
                self._container(child, inner, shaded(look, child.find("{*}tcPr/{*}shd")), Counter())

    def _inserted_file(self, element: Element, place: _Place) -> None:
        name = package.links(self._archive, self._part)[attribute(element, "id") or ""].target
        enclosed = self._archive.file.enclosed(self._archive.read(name), name)
        include_file(self._found, ", ".join(place), enclosed, in_body=self._in_body)

    def _paragraph(self, element: Element, place: _Place, outer: Look) -> None:
        boxes: list[Element] = []
        look = self._styles.of_paragraph(outer, element)
        name = ", ".join(place)
        for role, pieces in groupby(self._pieces(element, "", look, boxes), lambda each: each.role):
            runs = [piece.run for piece in pieces]
            where = f"{name}, {role}" if role else name
            if role == _DELETION:
                self._asides.add_aside(where, "".join(run.text for run in runs))
            elif role == _FIELD_CODE:
                self._asides.add_technical(where, "".join(run.text for run in runs))
            else:
                self._found.add_runs(where, runs, "", in_body=self._in_body)
        self._found.add(name, "", "\n", in_body=self._in_body)
        for number, box in enumerate(boxes, 1):
            self._container(
                box, (*place, f"text box {number}"), self._in_box(outer, box), Counter()
            )

    def _pieces(
        self, element: Element, role: str, look: Look, boxes: list[Element]
    ) -> Iterator[_Piece]:
        for child in element:
            name = local_name(child)
            if name in ("t", "delText"):
                yield _Piece(role, Run(child.text or "", look.concealment))
            elif name == "rPr":
                look = self._styles.of_run(look, child)
            elif name in _CHARACTERS:
                yield _Piece(role, Run(_CHARACTERS[name]))
            elif name == "instrText":
                yield _Piece(_FIELD_CODE, Run(child.text or ""))
            elif name == "txbxContent":
                boxes.append(child)
            elif name not in _FORMATTING:
                yield from self._pieces(child, _CHANGES.get(name, role), look, boxes)

    def _in_box(self, look: Look, box: Element) -> Look:
        """A box may lie on other shapes, so only a plain fill of its own tells its background."""
        shape = next(box.iterancestors("{*}wsp"), None)
        fill = None if shape is None else shape.find("{*}spPr/{*}solidFill/{*}srgbClr")
        is_plain = fill is not None and not len(fill)
        look = replace(look, background=hex_colour(attribute(fill, "val")) if is_plain else None)
        for anchor in box.iterancestors("{*}anchor", "{*}inline"):
            if attribute(anchor.find("{*}docPr"), "hidden") in ("1", "true"):
                return replace(look, container=Concealment(Hiding.HIDDEN))
            if self._is_off_page(anchor):
                return replace(look, container=Concealment(Hiding.OFF_PAGE))
        return look

    def _is_off_page(self, anchor: Element) -> bool:
        for position, extent, side in (("positionH", "cx", "w"), ("positionV", "cy", "h")):
            offset = int(anchor.findtext(f"{{*}}{position}/{{*}}posOffset") or 0)
            size = int(attribute(anchor.find("{*}extent"), extent) or 0)
            twips = attribute(self._page_size, side) or ""
            page = _EMU_PER_TWIP * (int(twips) if twips.isdecimal() else _LETTER_PAPER_TWIPS[side])
            # A vertical offset may count from a paragraph at the foot of the page.
            origin = page if side == "h" else _LARGEST_MARGIN_EMU
            if offset > page or origin + offset + size < 0:
                return True
        return False


def _place_of_part(kind: str, number: str) -> _Place:
    if kind in ("header", "footer"):
        return (f"{kind} {number or 1}",)
    return ("building blocks",) if kind == "glossary/document" else ()


def _has_backdrop(root: Element, taller_than: int = -1) -> bool:
    """Whether a picture or a shape lies behind the text somewhere. A "DRAFT" stamp is none."""
    heights = (
        int(attribute(anchor.find("{*}extent"), "cy") or 0)
        for anchor in root.iter("{*}anchor")
        if anchor.get("behindDoc") in ("1", "true")
    )
    shapes = root.iter("{*}shape", "{*}rect", "{*}roundrect", "{*}group")
    return any(height > taller_than for height in heights) or any(
        "z-index:-" in shape.get("style", "") and shape.find("{*}textpath") is None
        for shape in shapes
    )
