"""DrawingML colours, which slides and sheets often give as a slot of their theme."""

from wmtrace.inputs.documents.archives import Element, local_name
from wmtrace.inputs.documents.concealment import BLACK, WHITE, Colour, hex_colour

_USUAL_SLOTS = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_NAMED = {"white": WHITE, "black": BLACK}


class Theme:
    def __init__(self, root: Element | None, slots: Element | None = None) -> None:
        self._slots = _USUAL_SLOTS if slots is None else dict(slots.items())
        self._colours: dict[str, Colour | None] = {"lt1": WHITE, "dk1": BLACK}
        scheme = None if root is None else root.find("{*}themeElements/{*}clrScheme")
        for slot in () if scheme is None else scheme:
            self._colours[local_name(slot)] = self.colour(slot)

    def slot(self, name: str) -> Colour | None:
        return self._colours.get(self._slots.get(name, name))

    def colour(self, holder: Element | None) -> Colour | None:
        """The colour inside a fill. None if it is tinted, shaded or partly transparent."""
        colour = None if holder is None else holder.find("*")
        if colour is None or any(each.get("val") != "100000" for each in colour):
            return None
        value = colour.get("lastClr") or colour.get("val", "")
        if local_name(colour) == "schemeClr":
            return self.slot(value)
        return _NAMED.get(value) or hex_colour(value)
