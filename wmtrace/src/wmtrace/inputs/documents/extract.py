"""What the reader of a format takes, and what it gives."""

from dataclasses import dataclass, field

from wmtrace.inputs.reading import decode


@dataclass(frozen=True)
class File:
    data: bytes
    name: str
    declared_encoding: str | None = None
    """As its container names it."""

    def text(self) -> str:
        return decode(self.data, declared=self.declared_encoding).text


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
