"""A document's text and where each part of it stands."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from wmtrace.core.lines import lines_and_columns


@dataclass(frozen=True)
class Document:
    text: str
    format: str
    """The name of one of `registry.FORMATS`."""
    sha256: str
    limits: tuple[str, ...] = ()
    part_starts: Sequence[int] = (0,)
    part_names: Sequence[str] = ("",)

    def place(self, offset: int) -> str:
        """Where a code-point offset into `text` is, in the document's own terms."""
        return self.places([offset])[offset]

    def places(self, offsets: Sequence[int]) -> dict[int, str]:
        """The place of each offset, found in one pass over the text."""
        parts = {offset: bisect_right(self.part_starts, offset) - 1 for offset in offsets}
        wanted = sorted({*offsets, *(self.part_starts[part] for part in parts.values())})
        where = dict(zip(wanted, lines_and_columns(self.text, wanted), strict=True))
        places: dict[int, str] = {}
        for offset, part in parts.items():
            name, (line, column) = self.part_names[part], where[offset]
            line -= where[self.part_starts[part]][0] - 1
            numbered = line > 1 or not name or self.format in ("pdf", "eml")
            steps = name, f"line {line}" if numbered else "", f"column {column}"
            places[offset] = ", ".join(filter(None, steps))
        return places
