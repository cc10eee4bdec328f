"""Whether a run is seen on its slide, from the shapes below it and above it."""

from collections.abc import Iterator
from math import cos, radians, sin
from typing import NamedTuple

from wmtrace.inputs.documents.archives import Element, attribute, local_name
from wmtrace.inputs.documents.concealment import (
    FAINTEST_OPACITY,
    TINY_POINTS,
    WHITE,
    Colour,
    Concealment,
    Hiding,
    OrdinaryUse,
    by_colour,
)
from wmtrace.inputs.documents.formats.office.theme import Theme

_FILLS = ("solidFill", "gradFill", "blipFill", "pattFill", "grpFill", "noFill")
_SHAPES = ("{*}sp", "{*}pic", "{*}grpSp", "{*}graphicFrame")
_WHOLE = 100_000  # Percentages are in thousandths.
_DEGREE = 60_000
_MOST_COMPARED_SHAPES = 500


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def contains(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom


class _Setting(NamedTuple):
    concealment: Concealment | None
    background: Colour | None


class Slide:
    """`templates` are its layout and its master."""

    def __init__(self, root: Element, templates: list[Element], theme: Theme, size: Box) -> None:
        self._root = root
        self._templates = templates
        self._theme = theme
        self._size = size
        self._shapes = list(_top_shapes(root))
        inherited = [shape for each in reversed(templates) for shape in _top_shapes(each)]
        decoration = [shape for shape in inherited if _placeholder(shape) is None]
        self._stack = [(shape, self._box(shape)) for shape in (*decoration, *self._shapes)]
        self._settings: dict[Element, _Setting] = {}

    def concealment(self, run: Element) -> Concealment | None:
        if self._root.get("show") in ("0", "false"):
            return Concealment(Hiding.HIDDEN, OrdinaryUse.SET_ASIDE)
        shapes = list(run.iterancestors(*_SHAPES))
        if not shapes:
            return None
        if shapes[0] not in self._settings:
            self._settings[shapes[0]] = self._setting(shapes)
        concealment, background = self._settings[shapes[0]]
        properties = run.find("{*}rPr")
        if concealment or properties is None:
            return concealment
        if 0 < int(properties.get("sz", 0)) <= 100 * TINY_POINTS:
            return Concealment(Hiding.TINY)
        if properties.find("{*}ln/{*}solidFill") is not None:
            return None
        opacity = int(attribute(properties.find("{*}solidFill/*/{*}alpha"), "val") or _WHOLE)
        if properties.find("{*}noFill") is not None or opacity <= FAINTEST_OPACITY * _WHOLE:
            return Concealment(Hiding.TRANSPARENT)
        if (highlight := properties.find("{*}highlight")) is not None:
            background = self._theme.colour(highlight)
        return by_colour(self._theme.colour(properties.find("{*}solidFill")), background)

    def _setting(self, shapes: list[Element]) -> _Setting:
        """`shapes` are the run's own, then the groups around it."""
        if any(attribute(each.find("*/{*}cNvPr"), "hidden") in ("1", "true") for each in shapes):
            return _Setting(Concealment(Hiding.HIDDEN), None)
        shape = shapes[-1]
        box = self._box(shape)
        if box is None or shape not in self._shapes or len(self._stack) > _MOST_COMPARED_SHAPES:
            return _Setting(None, None)
        level = self._stack.index((shape, box))
        is_animated = self._root.find("{*}timing//{*}spTgt") is not None
        use = OrdinaryUse.INTERFACE if is_animated else None
        if not box.overlaps(self._size) and box.right > box.left and box.bottom > box.top:
            return _Setting(Concealment(Hiding.OFF_PAGE, use), None)
        for other, cover in self._stack[level + 1 :]:
            if cover and cover.contains(box) and self._is_opaque(other):
                return _Setting(Concealment(Hiding.COVERED, use), None)
        return _Setting(None, self._background(level, box))

    def _background(self, level: int, box: Box) -> Colour | None:
        for shape, below in reversed(self._stack[: level + 1]):
            if below is None or not below.overlaps(box):
                continue
            fill = self._fill(shape)
            if local_name(shape) != "sp" or (fill is not None and not below.contains(box)):
                return None
            if fill is not None:
                return self._theme.colour(fill) if local_name(fill) == "solidFill" else None
        for page in (self._root, *self._templates):
            if (background := page.find("{*}cSld/{*}bg")) is not None:
                plain = background.find("{*}bgRef[@idx='1001']")
                solid = background.find("{*}bgPr/{*}solidFill")
                return self._theme.colour(plain if solid is None else solid)
        return WHITE

    def _is_opaque(self, shape: Element) -> bool:
        if local_name(shape) == "pic":
            return shape.find(".//{*}alphaModFix[@amt]") is None
        fill = self._fill(shape)
        is_rectangle = shape.find("{*}spPr/{*}prstGeom[@prst='rect']") is not None
        return is_rectangle and fill is not None and fill.find(".//{*}alpha") is None

    def _fill(self, shape: Element) -> Element | None:
        for each in self._lineage(shape):
            for fill in each.iterfind("{*}spPr/*"):
                if local_name(fill) in _FILLS:
                    return None if local_name(fill) == "noFill" else fill
            styled = each.find("{*}style/{*}fillRef")
            if attribute(styled, "idx") not in (None, "0"):
                return styled
        return None

    def _box(self, shape: Element) -> Box | None:
        for each in self._lineage(shape):
            for frame in (*each.iterfind("{*}xfrm"), *each.iterfind("*/{*}xfrm")):
                corner = frame.find("{*}off")
                size = frame.find("{*}ext")
                if corner is not None and size is not None:
                    return _turned(corner, size, radians(int(frame.get("rot", 0)) / _DEGREE))
        return None

    def _lineage(self, shape: Element) -> Iterator[Element]:
        """The shape, then the placeholders that it inherits from."""
        yield shape
        if (placeholder := _placeholder(shape)) is None:
            return
        for template, (key, default) in zip(
            self._templates, (("idx", "0"), ("type", "body")), strict=False
        ):
            for other in _top_shapes(template):
                theirs = _placeholder(other)
                if theirs is not None and theirs.get(key, default) == placeholder.get(key, default):
                    yield other


def _turned(corner: Element, size: Element, angle: float) -> Box:
    """The box around a shape that is turned about its centre."""
    width, height = int(size.get("cx", 0)), int(size.get("cy", 0))
    across = round(abs(width * cos(angle)) + abs(height * sin(angle)))
    down = round(abs(width * sin(angle)) + abs(height * cos(angle)))
    left = int(corner.get("x", 0)) + (width - across) // 2
    top = int(corner.get("y", 0)) + (height - down) // 2
    return Box(left, top, left + across, top + down)


def _top_shapes(root: Element) -> Iterator[Element]:
    for tree in root.iterfind("{*}cSld/{*}spTree"):
        yield from tree.iterchildren(*_SHAPES)


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")
