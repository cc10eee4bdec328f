"""OpenDocument text, slides and sheets: every paragraph, wherever it stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.archives import (
    Archive,
    Element,
    all_text,
    attribute,
    local_name,
    opened,
)
from wmtrace.inputs.documents.concealment import (
    FAINTEST_OPACITY,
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

_PART = re.compile(r"(?:(.+)/)?(content|styles)\.xml")
_MANIFEST = "META-INF/manifest.xml"
_PARAGRAPHS = ("p", "h")
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_OUTSIDE_BODY = {
    "annotation": "comment",
    "tracked-changes": "tracked deletion",
    "notes": "notes",
    "master-page": "",
}
_PAGE_MARGINS = {"header", "footer", "header-first", "footer-first", "header-left", "footer-left"}
_SHAPES = {"frame", "custom-shape", "rect", "ellipse", "g"}
# Their paragraphs are read in their own turn, and the rest of them is not prose.
_SET_APART = {"note", "annotation", "binary-data", *_SHAPES, *_PARAGRAPHS}
_FILLS = ("solid", "gradient", "bitmap", "hatch")


@dataclass(frozen=True)
class _Look:
    ink: Colour | None = None
    background: Colour | None = WHITE
    hiding: Concealment | None = None
    is_tiny: bool = False
    role: str | None = None
    """What it is, if it stands outside the body."""

    @property
    def concealment(self) -> Concealment | None:
        if self.hiding:
            return self.hiding
        return Concealment(Hiding.TINY) if self.is_tiny else by_colour(self.ink, self.background)


def read(file: File) -> Extract:
    found = Extract()
    with opened(file, "OpenDocument") as archive:
        if _MANIFEST in archive.names and b"encryption-data" in archive.read(_MANIFEST):
            raise InputError("this OpenDocument file is encrypted. Save it without a password.")
        parts = [match for name in sorted(archive.names) if (match := _PART.fullmatch(name))]
        parts.sort(key=lambda part: part[1] is not None)
        roots = [archive.parse(part[0]) for part in parts]
        if not roots:
            raise LookupError("no main part")
        own = [root for part, root in zip(parts, roots, strict=True) if not part[1]]
        reader = _Reader(archive, found, own)
        for part, root in zip(parts, roots, strict=True):
            prefix = "headers and footers, " * (part[2] == "styles")
            reader.read(root, f"{part[1]}, " if part[1] else prefix)
        package.add_remaining_parts(found, archive)
    return found


class _Reader:
    def __init__(self, archive: Archive, found: Extract, roots: list[Element]) -> None:
        self._archive = archive
        self._found = found
        styles = [style for root in reversed(roots) for style in root.iter("{*}style")]
        self._styles = {attribute(style, "name"): style for style in styles}
        self._known: dict[tuple[_Look, str], _Look] = {}
        self._page = _Look(background=None if any(map(_has_backdrop, roots)) else WHITE)
        for root in roots:
            for layout in root.iter("{*}page-layout-properties"):
                self._page = _formatted(self._page, layout)
        self._prefix = ""
        self._count = 0

    def read(self, root: Element, prefix: str) -> None:
        self._prefix = prefix
        self._count = 0
        self._container(root, self._page, prefix)
        for number, element in enumerate(root.iter("{*}desc", "{*}title"), 1):
            self._found.add_aside(f"{prefix}alt text {number}", all_text(element))

    def _container(self, element: Element, look: _Look, place: str) -> None:
        name = local_name(element)
        look = self._inside(element, look)
        if name in _PARAGRAPHS:
            self._count += 1
            where = f"{place}{look.role + ', ' if look.role else ''}paragraph {self._count}"
            runs = list(self._runs(element, look))
            if look.role is None:
                self._found.add_runs(where, runs, "\n")
            else:
                self._found.add_aside(where, "".join(run.text for run in runs))
        elif name == "page" or (
            name == "table" and local_name(element.getparent()) == "spreadsheet"
        ):
            place = f"{self._prefix}{'sheet ' * (name == 'table')}{attribute(element, 'name')}, "
            self._count = 0
        for child in element.iterchildren("*"):
            self._container(child, look, place)

    def _runs(self, element: Element, look: _Look) -> Iterator[Run]:
        yield Run(element.text or "", look.concealment)
        for child in element:
            name = local_name(child)
            if name == "s":
                spaces = max(0, int(attribute(child, "c") or 1))
                self._archive.file.budget.spend(spaces)
                yield Run(" " * spaces)
            elif name in _CHARACTERS:
                yield Run(_CHARACTERS[name])
            elif name == "hidden-text" and attribute(child, "is-hidden") != "false":
                text = child.text or attribute(child, "string-value") or ""
                yield Run(text, Concealment(Hiding.HIDDEN))
            elif name not in _SET_APART and isinstance(child.tag, str):
                yield from self._runs(child, self._inside(child, look))
            yield Run(child.tail or "", look.concealment)

    def _inside(self, element: Element, look: _Look) -> _Look:
        name = local_name(element)
        if name in _OUTSIDE_BODY or name in _PAGE_MARGINS:
            look = replace(self._page, role=_OUTSIDE_BODY.get(name))
        elif name == "note" or (name in _SHAPES and name != "frame"):
            look = replace(self._page, role=look.role, background=None)
        if attribute(element, "visibility") in ("collapse", "filter"):
            look = replace(look, hiding=Concealment(Hiding.HIDDEN, OrdinaryUse.SET_ASIDE))
        elif name == "section" and attribute(element, "display") == "none":
            look = replace(look, hiding=Concealment(Hiding.HIDDEN))
        style = attribute(element, "style-name")
        if style is None:
            return look
        if (look, style) not in self._known:
            self._known[look, style] = self._styled(look, style)
        return self._known[look, style]

    def _styled(self, look: _Look, name: str | None) -> _Look:
        lineage: list[Element] = []
        while name and (style := self._styles.get(name)) is not None and style not in lineage:
            lineage.append(style)
            name = attribute(style, "parent-style-name")
        filled = None
        for style in reversed(lineage):
            for properties in style:
                look = _formatted(look, properties)
                filled = attribute(properties, "fill") or filled
        return replace(look, background=None) if filled in _FILLS else look


def _formatted(look: _Look, properties: Element) -> _Look:
    if background := hex_colour(attribute(properties, "background-color")):
        look = replace(look, background=background)
    if (
        attribute(properties, "display") == "false"
        or attribute(properties, "visibility") == "hidden"
    ):
        look = replace(look, hiding=Concealment(Hiding.HIDDEN, OrdinaryUse.SET_ASIDE))
    if local_name(properties) != "text-properties":
        return look
    # LibreOffice stores the automatic colour as a transparent one.
    if is_automatic := attribute(properties, "use-window-font-color") == "true":
        look = replace(look, ink=None)
    elif ink := hex_colour(attribute(properties, "color")):
        look = replace(look, ink=ink)
    if (size := attribute(properties, "font-size") or "").endswith("pt"):
        look = replace(look, is_tiny=float(size.removesuffix("pt")) <= TINY_POINTS)
    if attribute(properties, "display") == "none":
        return replace(look, hiding=Concealment(Hiding.HIDDEN))
    percent = float((attribute(properties, "opacity") or "100").rstrip("%"))
    if percent <= 100 * FAINTEST_OPACITY and not is_automatic:
        return replace(look, hiding=Concealment(Hiding.TRANSPARENT))
    return look


def _has_backdrop(root: Element) -> bool:
    """Whether a picture, a shape or a fill may lie behind text that is not its own."""
    pages = root.iter("{*}drawing-page-properties")
    on_slides = (
        root.find(f".//{{*}}{page}//{{*}}{each}")
        for page in ("page", "master-page")
        for each in ("image", "custom-shape")
    )
    return (
        any(
            attribute(each, "run-through") == "background"
            for each in root.iter("{*}graphic-properties")
        )
        or any(
            attribute(each, "fill") in _FILLS and attribute(each, "fill-color") != "#ffffff"
            for each in pages
        )
        or any(each is not None for each in on_slides)
    )
