"""A document's text, where each part of it stands, and what a reader does not see of it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wmtrace.core.lines import lines_and_columns
from wmtrace.inputs.documents.concealment import Concealed

Span = tuple[int, int]


class Unread(NamedTuple):
    """A part of a file that may hold text, and was not read."""

    place: str
    reason: str


@dataclass(frozen=True)
class Document:
    text: str
    """All that was read, whether or not it is displayed."""
    format: str
    """The name of one of `registry.FORMATS`."""
    sha256: str
    limits: tuple[str, ...] = ()
    part_starts: Sequence[int] = (0,)
    part_names: Sequence[str] = ("",)
    unread: Sequence[Unread] = ()
    concealed: Sequence[Concealed] = ()
    outside_body: Sequence[Span] = ()
    """Comments, deletions, metadata, attachments and the like."""

    def body(self) -> str:
        """The text without what is concealed or outside the body."""
        unseen = list(self.outside_body)
        for passage in self.concealed:
            if not passage.is_seen_anyway:
                start, end = passage.start, passage.end
                is_spare = (
                    self.text[start - 1 : start] == " " and self.text[end : end + 1].isspace()
                )
                unseen.append((start - is_spare, end))
        return without(self.text, unseen)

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
            name = self.part_names[part]
            line, column = where[offset]
            start = self.part_starts[part]
            line -= where[start][0] - 1
            if line == 1 and self.text[start - 1 : start] == "\t":  # A cell of a sheet's row.
                column = offset - start + 1
            numbered = line > 1 or not name or self.format in ("pdf", "eml")
            steps = name, f"line {line}" if numbered else "", f"column {column}"
            places[offset] = ", ".join(filter(None, steps))
        return places


def without(text: str, spans: Iterable[Span]) -> str:
    kept: list[str] = []
    done = 0
    for start, end in sorted(spans):
        kept.append(text[done:start])
        done = max(done, end)
    return "".join(kept) + text[done:]
