"""Excel: every cell of every sheet, with comments, headers, footers and drawings."""

import re
from collections.abc import Iterator

from wmtrace.core import progress
from wmtrace.inputs.documents.archives import (
    Archive,
    Element,
    all_text,
    attribute,
    local_name,
    opened,
)
from wmtrace.inputs.documents.concealment import (
    TINY_POINTS,
    WHITE,
    Colour,
    Concealment,
    Hiding,
    OrdinaryUse,
    Run,
    by_colour,
    hex_colour,
)
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.formats.office import package
from wmtrace.inputs.documents.formats.office.theme import Theme

_WORKBOOK = "xl/workbook.xml"
_COMMENTS = ("comments", "threadedComment")
_THEME_SLOTS = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
_INDEXED_WHITE = ("1", "9")
_SET_ASIDE = Concealment(Hiding.HIDDEN, OrdinaryUse.SET_ASIDE)
_TRUE = ("1", "true")
_ESCAPES = re.compile("(?:_x[0-9A-Fa-f]{4}_)+")
_LAST_COLUMN = 16_384


def read(file: File) -> Extract:
    with opened(file, "Excel") as archive:
        return _Reader(archive).read()


class _Reader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._found = Extract()
        strings = package.linked(archive, _WORKBOOK, "sharedStrings")
        self._strings = list(map(_string, archive.stream(strings, "si"))) if strings else []
        self._unused = set(range(len(self._strings)))
        theme = package.linked(archive, _WORKBOOK, "theme")
        self._theme = Theme(archive.parse(theme) if theme else None)
        styles = package.linked(archive, _WORKBOOK, "styles")
        self._styles = dict(self._concealing_styles(archive.parse(styles))) if styles else {}

    def read(self) -> Extract:
        links = package.links(self._archive, _WORKBOOK)
        sheets = self._archive.parse(_WORKBOOK).findall("{*}sheets/{*}sheet")
        for done, sheet in enumerate(sheets):
            progress.report("Reading the sheets", done, len(sheets))
            self._found.add_technical(f"name of sheet {done + 1}", sheet.get("name", ""))
            if link := links.get(attribute(sheet, "id") or ""):
                is_hidden = sheet.get("state", "visible") != "visible"
                self._sheet(link.target, f"sheet {sheet.get('name')}", is_hidden)
        for index in sorted(self._unused):
            self._found.add_aside(f"unused string {index + 1}", self._strings[index])
        package.add_remaining_parts(self._found, self._archive)
        return self._found

    def _sheet(self, name: str, place: str, is_hidden: bool) -> None:
        hidden_columns: set[int] = set()
        for element in self._archive.stream(name, "col", "row", "headerFooter", "dataValidation"):
            kind = local_name(element)
            hides = element.get("hidden") in _TRUE
            if kind == "row":
                self._row(element, place, is_hidden or hides, hidden_columns)
            elif kind == "col" and hides:
                last = min(int(element.get("max", 0)), _LAST_COLUMN)
                hidden_columns.update(range(max(1, int(element.get("min", 1))), last + 1))
            elif kind == "headerFooter":
                self._found.add_aside(f"{place}, header or footer", all_text(element))
            elif kind == "dataValidation":
                self._found.add_aside(f"{place}, input message", element.get("prompt", ""))
        for kind, target in package.links(self._archive, name).values():
            for comment in self._archive.parse(target).iter("{*}text") if kind in _COMMENTS else ():
                where = f"{place}, comment on {attribute(comment.getparent(), 'ref')}"
                self._found.add(where, all_text(comment), in_body=False)

    def _row(self, row: Element, place: str, is_hidden: bool, hidden_columns: set[int]) -> None:
        start = self._found.length
        for cell in row:
            if not len(cell) or not (text := self._value(cell)):
                continue
            separator = "\t" if self._found.length > start else ""
            self._found.extend(separator)
            reference = cell.get("r", "")
            unseen = is_hidden or (hidden_columns and _column(reference) in hidden_columns)
            concealment = _SET_ASIDE if unseen else self._styles.get(cell.get("s", "0"))
            # Numbers hide nothing, and a place for each would outweigh them.
            if separator and not concealment and cell.get("t", "n") == "n":
                self._found.extend(text)
            else:
                self._found.add_runs(f"{place}, cell {reference}", [Run(text, concealment)], "")
        if self._found.length > start:
            self._found.extend("\n")

    def _value(self, cell: Element) -> str:
        kind = cell.get("t")
        if kind == "inlineStr":
            return _string(cell)
        value = next((each.text for each in cell.iterchildren("{*}v")), None)
        if value is None:
            return cell.findtext("{*}f") or ""
        if kind != "s" or int(value) >= len(self._strings):
            return value
        self._unused.discard(int(value))
        self._archive.file.budget.spend(len(self._strings[int(value)]))
        return self._strings[int(value)]

    def _concealing_styles(self, root: Element) -> Iterator[tuple[str, Concealment]]:
        fonts = root.findall("{*}fonts/{*}font")
        fills = root.findall("{*}fills/{*}fill")
        codes = root.iterfind("{*}numFmts/{*}numFmt[@formatCode=';;;']")
        blank_formats = {code.get("numFmtId") for code in codes}
        # Tables and conditional formats fill cells that have no fill of their own.
        has_tables = any(name.startswith("xl/tables/") for name in self._archive.names)
        unfilled = None if has_tables or root.find("{*}dxfs//{*}fill") is not None else WHITE
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            font, fill = int(style.get("fontId", 0)), int(style.get("fillId", 0))
            if font >= len(fonts) or fill >= len(fills):
                continue
            if style.get("numFmtId") in blank_formats:
                yield str(index), Concealment(Hiding.HIDDEN)
            elif 0 < float(attribute(fonts[font].find("{*}sz"), "val") or 0) <= TINY_POINTS:
                yield str(index), Concealment(Hiding.TINY)
            elif concealment := by_colour(
                self._colour(fonts[font].find("{*}color")), self._fill(fills[fill], unfilled)
            ):
                yield str(index), concealment

    def _fill(self, fill: Element, unfilled: Colour | None) -> Colour | None:
        pattern = fill.find("{*}patternFill")
        if pattern is None:
            return None
        if pattern.get("patternType", "none") == "none":
            return unfilled
        is_solid = pattern.get("patternType") == "solid"
        return self._colour(pattern.find("{*}fgColor")) if is_solid else None

    def _colour(self, element: Element | None) -> Colour | None:
        if element is None or float(element.get("tint", 0)):
            return None
        if (slot := int(element.get("theme", len(_THEME_SLOTS)))) < len(_THEME_SLOTS):
            return self._theme.slot(_THEME_SLOTS[slot])
        return WHITE if element.get("indexed") in _INDEXED_WHITE else hex_colour(element.get("rgb"))


def _string(element: Element) -> str:
    """Excel writes some characters as `_x200B_`, in UTF-16."""
    text = "".join(each.text or "" for each in element.iter("{*}t"))
    return _ESCAPES.sub(_unescape, text) if "_x" in text else text


def _unescape(match: re.Match[str]) -> str:
    return bytes.fromhex(re.sub("[_x]", "", match[0])).decode("utf-16-be", "replace")


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
