"""Whether Word shows a run, from its own formatting and the styles that it inherits."""

from dataclasses import dataclass, replace

from wmtrace.inputs.documents.archives import Element, attribute, local_name
from wmtrace.inputs.documents.concealment import (
    TINY_POINTS,
    WHITE,
    Colour,
    Concealment,
    Hiding,
    by_colour,
    hex_colour,
)

_OFF = ("0", "false", "off")
_NARROWEST_PERCENT = 10
_HIGHLIGHTS = {
    "black": "000000", "blue": "0000FF", "cyan": "00FFFF", "green": "00FF00", "magenta": "FF00FF",
    "red": "FF0000", "yellow": "FFFF00", "white": "FFFFFF", "darkBlue": "000080",
    "darkCyan": "008080", "darkGreen": "008000", "darkMagenta": "800080", "darkRed": "800000",
    "darkYellow": "808000", "darkGray": "808080", "lightGray": "C0C0C0",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Look:
    ink: Colour | None = None
    background: Colour | None = WHITE
    is_tiny: bool = False
    is_squeezed: bool = False
    vanishes: bool = False
    is_transparent: bool = False
    container: Concealment | None = None
    """Of the text box that it stands in."""

    @property
    def concealment(self) -> Concealment | None:
        if self.container:
            return self.container
        if self.vanishes:
            return Concealment(Hiding.HIDDEN)
        if self.is_transparent:
            return Concealment(Hiding.TRANSPARENT)
        if self.is_tiny or self.is_squeezed:
            return Concealment(Hiding.TINY)
        return by_colour(self.ink, self.background)


class Styles:
    def __init__(self, root: Element | None) -> None:
        styles: list[Element] = [] if root is None else root.findall("{*}style")
        self._by_id = {attribute(style, "styleId"): style for style in styles}
        self._defaults = None if root is None else root.find("{*}docDefaults/{*}rPrDefault/{*}rPr")
        defaults = (each for each in styles if attribute(each, "default") in ("1", "true"))
        normal = next((each for each in defaults if attribute(each, "type") == "paragraph"), None)
        self._normal = attribute(normal, "styleId")
        self._known: dict[tuple[Look, str | None], Look] = {}

    def of_page(self, background: Colour | None) -> Look:
        return _formatted(Look(background=background), self._defaults)

    def of_paragraph(self, look: Look, paragraph: Element) -> Look:
        properties = paragraph.find("{*}pPr")
        if properties is None:
            return self._styled(look, self._normal)
        style = attribute(properties.find("{*}pStyle"), "val") or self._normal
        return shaded(self._styled(look, style), properties.find("{*}shd"))

    def of_run(self, look: Look, properties: Element) -> Look:
        style = attribute(properties.find("{*}rStyle"), "val")
        return _formatted(self._styled(look, style) if style else look, properties)

    def of_table(self, look: Look, table: Element) -> Look:
        """A table style fills rows by their position, which is not worked out."""
        for style in self._lineage(attribute(table.find("{*}tblPr/{*}tblStyle"), "val")):
            if any(shaded(look, each) != look for each in style.iter("{*}shd")):
                look = replace(look, background=None)
        return shaded(look, table.find("{*}tblPr/{*}shd"))

    def _styled(self, look: Look, style_id: str | None) -> Look:
        if (look, style_id) not in self._known:
            styled = look
            for style in reversed(self._lineage(style_id)):
                styled = shaded(styled, style.find("{*}pPr/{*}shd"))
                styled = _formatted(styled, style.find("{*}rPr"))
            self._known[look, style_id] = styled
        return self._known[look, style_id]

    def _lineage(self, style_id: str | None) -> list[Element]:
        lineage: list[Element] = []
        while (
            style_id and (style := self._by_id.get(style_id)) is not None and style not in lineage
        ):
            lineage.append(style)
            style_id = attribute(style.find("{*}basedOn"), "val")
        return lineage


def shaded(look: Look, shading: Element | None) -> Look:
    pattern = attribute(shading, "val")
    if shading is None or pattern == "nil":
        return look
    if pattern not in (None, "clear", "solid"):
        return replace(look, background=None)
    colour = hex_colour(attribute(shading, "color" if pattern == "solid" else "fill"))
    return replace(look, background=colour) if colour or pattern == "solid" else look


def _formatted(look: Look, properties: Element | None) -> Look:
    highlight = None
    for element in () if properties is None else properties:
        match local_name(element):
            case "color":
                look = replace(look, ink=hex_colour(attribute(element, "val")))
            case "sz" if (is_tiny := _at_most(element, 2 * TINY_POINTS)) != look.is_tiny:
                look = replace(look, is_tiny=is_tiny)
            case "w":
                look = replace(look, is_squeezed=_at_most(element, _NARROWEST_PERCENT))
            case "vanish":
                look = replace(look, vanishes=attribute(element, "val") not in _OFF)
            case "shd":
                look = shaded(look, element)
            case "highlight":
                highlight = hex_colour(_HIGHLIGHTS.get(attribute(element, "val") or ""))
            case "textFill":
                look = replace(look, is_transparent=_is_unpainted(element))
            case _:
                pass
    return replace(look, background=highlight) if highlight else look


def _at_most(element: Element, limit: float) -> bool:
    value = (attribute(element, "val") or "").removesuffix("%")
    return value.isdecimal() and 0 < int(value) <= limit


def _is_unpainted(fill: Element) -> bool:
    outlines = fill.itersiblings("{*}textOutline", preceding=True)
    if any(outline.find("{*}solidFill") is not None for outline in outlines):
        return False
    # Unlike DrawingML's, this alpha is the transparency, in thousandths of a percent.
    transparency = attribute(fill.find("{*}solidFill/*/{*}alpha"), "val") or "0"
    return fill.find("{*}noFill") is not None or int(transparency) >= 90_000
