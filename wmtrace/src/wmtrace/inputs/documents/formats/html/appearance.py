"""Whether an element's text is seen, from its declarations and what it inherits."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from tinycss2.color4 import parse_color  # pyrefly: ignore[untyped-import]

from wmtrace.inputs.documents.archives import Element
from wmtrace.inputs.documents.concealment import (
    BLACK,
    FAINTEST_OPACITY,
    TINY_POINTS,
    WHITE,
    Colour,
    Concealment,
    Hiding,
    by_colour,
)
from wmtrace.inputs.documents.formats.html.cascade import Declarations

_USUAL_PIXELS = 16.0
_PIXELS = {"": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78}
_PIXELS |= {"rem": _USUAL_PIXELS, "vw": 12.0, "vh": 8.0}  # In a window of 1200 by 800.
_FAR_PIXELS = 900
_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))([a-z%]*)")
_SIZE_IN_FONT = re.compile(r"(?:^|\s)(0|[\d.]+[a-z%]+)(?=[\s/])")
_NOTHING_LEFT = re.compile(r"rect\((?:\s*[01](?:px)?\s*,?){4}\)|inset\((?:50|100)%\)|circle\(0")
_SHRUNK = re.compile(r"scale[xy]?\(0(?:\.0\d*)?[,)]")
_NEVER_SHOWN = ("template", "datalist", "noembed", "noframes")


@dataclass(frozen=True, slots=True)
class Look:
    ink: Colour | None = BLACK
    background: Colour | None = WHITE
    pixels: float = _USUAL_PIXELS
    is_transparent: bool = False
    is_invisible: bool = False
    """By `visibility`, which a descendant can undo."""
    removal: Hiding | None = None
    """Of the element or an ancestor, which no descendant can undo."""

    @property
    def concealment(self) -> Concealment | None:
        if self.removal or self.is_invisible:
            return Concealment(self.removal or Hiding.HIDDEN)
        if self.pixels <= TINY_POINTS * _PIXELS["pt"]:
            return Concealment(Hiding.TINY)
        if self.is_transparent:
            return Concealment(Hiding.TRANSPARENT)
        return by_colour(self.ink, self.background)


def inside(outer: Look, element: Element, style: Declarations) -> Look:
    style = _presentational(element) | style
    if not style:
        return outer
    look = _with_background(_with_ink(outer, style), style)
    in_font = _SIZE_IN_FONT.search(style.get("font", ""))
    if size := style.get("font-size") or (in_font and in_font[1]):
        pixels = _pixels(size, outer.pixels, outer.pixels)
        look = replace(look, pixels=_USUAL_PIXELS if pixels is None else pixels)
    if style.get("visibility") in ("visible", "hidden", "collapse"):
        look = replace(look, is_invisible=style["visibility"] != "visible")
    removal = outer.removal or _removal(style)
    return replace(look, removal=removal) if removal else look


def _presentational(element: Element) -> Declarations:
    """What older attributes and a browser's own style sheet say."""
    style: Declarations = {}
    is_closed = element.tag == "dialog" and element.get("open") is None
    if element.tag in _NEVER_SHOWN or is_closed or element.get("hidden") is not None:
        style["display"] = "none"
    if element.tag == "a":
        style["color"] = "blue"
    for name, css in (("color", "color"), ("text", "color"), ("bgcolor", "background-color")):
        if value := element.get(name, "").strip().lower():
            style[css] = f"#{value}" if re.fullmatch("[0-9a-f]{6}", value) else value
    if element.get("background"):
        style["background-image"] = "url()"
    return style


def _with_ink(look: Look, style: Declarations) -> Look:
    value = style.get("-webkit-text-fill-color") or style.get("color")
    if style.get("text-shadow", "none") != "none":
        return replace(look, ink=None)
    if value in (None, "inherit", "currentcolor", "unset"):
        return look
    colour, opacity = _colour(value)
    return replace(look, ink=colour, is_transparent=opacity <= FAINTEST_OPACITY)


def _with_background(look: Look, style: Declarations) -> Look:
    layers = f"{style.get('background', '')} {style.get('background-image', '')}"
    if "url(" in layers or "gradient(" in layers or "var(" in layers:
        # A gradient is also how headings are painted, through transparent letters.
        return replace(look, background=None, is_transparent=False)
    value = style.get("background-color") or style.get("background")
    if value is not None and value not in ("none", "inherit", "initial", "unset", "0 0"):
        colour, opacity = _colour(value)
        if opacity:
            return replace(look, background=colour if opacity == 1 else None)
    # It may have been moved on top of anything.
    return (
        replace(look, background=None) if style.get("position") in ("absolute", "fixed") else look
    )


def _removal(style: Declarations) -> Hiding | None:
    def at_most(limit: float, *properties: str) -> bool:
        lengths = (
            _pixels(style[name], _USUAL_PIXELS, None) for name in properties if name in style
        )
        return any(length is not None and length <= limit for length in lengths)

    if style.get("display") == "none" or style.get("content-visibility") == "hidden":
        return Hiding.HIDDEN
    if at_most(FAINTEST_OPACITY, "opacity") or style.get("opacity") == "0%":
        return Hiding.TRANSPARENT
    offsets = ("left", "right", "top") if style.get("position", "static") != "static" else ()
    if at_most(-_FAR_PIXELS, "text-indent", "margin-left", *offsets):
        return Hiding.OFF_PAGE
    is_collapsed = at_most(1, "width", "height", "max-width", "max-height")
    is_clipped = _NOTHING_LEFT.match(style.get("clip") or style.get("clip-path", ""))
    overflows = (style.get(name) for name in ("overflow", "overflow-x", "overflow-y"))
    if is_clipped or (is_collapsed and not {"hidden", "clip"}.isdisjoint(overflows)):
        return Hiding.HIDDEN
    return Hiding.TINY if _SHRUNK.search(style.get("transform", "")) else None


def _pixels(value: str, font_size: float, whole: float | None) -> float | None:
    """`whole` is what a percentage is of."""
    if not (match := _LENGTH.fullmatch(value)):
        return None
    unit = {"em": font_size, "%": whole and whole / 100}.get(match[2], _PIXELS.get(match[2]))
    return None if unit is None else float(match[1]) * unit


@lru_cache(maxsize=1024)
def _colour(value: str) -> tuple[Colour | None, float]:
    """With its opacity. None for a notation that is not known."""
    colour: Any = parse_color(value)
    if colour in (None, "currentcolor"):
        return None, 1
    if colour.space not in ("srgb", "hsl", "hwb"):
        return None, colour.alpha
    channels = colour.to("srgb").coordinates
    red, green, blue = (round(255 * min(1, max(0, channel or 0))) for channel in channels)
    return (red, green, blue), colour.alpha
