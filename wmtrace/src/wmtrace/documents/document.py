"""A document's text and where each part of it stands."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from wmtrace.core.evidence import EvidenceBundle
from wmtrace.core.lines import lines_and_columns


@dataclass
class Extract:
    """What a reader found: named parts, each with the line ends that follow it."""

    parts: list[tuple[str, str]] = field(default_factory=list[tuple[str, str]])
    limits: list[str] = field(default_factory=list[str])

    def add(self, place: str, text: str, end: str = "\n\n") -> None:
        self.parts.append((place, text + end))

    def add_aside(self, place: str, text: str) -> None:
        """Metadata and markup are not prose, so they are kept only if they could hide something."""
        if not text.isascii():
            self.add(place, text)

    def include(self, place: str, other: "Extract") -> None:
        self.parts += [
            (f"{place}, {inner}" if inner else place, text) for inner, text in other.parts
        ]
        self.limits += other.limits


@dataclass(frozen=True)
class Document:
    text: str
    format: str
    """One of text, html, docx, pptx, odt, odp, rtf, eml and pdf."""
    sha256: str
    limits: tuple[str, ...] = ()
    part_starts: Sequence[int] = (0,)
    part_names: Sequence[str] = ("",)

    def place(self, offset: int) -> str:
        """Where a code-point offset into `text` is, in the document's own terms."""
        return self._places([offset])[offset]

    def annotate(self, bundles: Iterable[EvidenceBundle]) -> list[EvidenceBundle]:
        """The bundles with a `place` for each finding and span, and this format's limits."""
        return [self._annotated(bundle) for bundle in bundles]

    def _annotated(self, bundle: EvidenceBundle) -> EvidenceBundle:
        result = dict(bundle.result)
        for name in result.keys() & {"findings", "spans"}:
            entries: list[Mapping[str, Any]] = result[name]
            places = self._places([entry["start"] for entry in entries])
            result[name] = [{**entry, "place": places[entry["start"]]} for entry in entries]
        limits = [*bundle.scope["does_not_support"], *self.limits]
        return replace(bundle, result=result, scope={**bundle.scope, "does_not_support": limits})

    def _places(self, offsets: list[int]) -> dict[int, str]:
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
