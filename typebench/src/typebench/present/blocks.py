"""A report as a few kinds of block, which the terminal and Markdown each know how to show."""

from collections.abc import Sequence
from dataclasses import dataclass

from typebench.contracts.models import Message, RunResult


@dataclass(frozen=True)
class Heading:
    words: str


@dataclass(frozen=True)
class Paragraph:
    words: str
    # A Rich style.
    style: str = ""


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    # How many columns on the left hold words rather than figures.
    text_columns: int = 1


@dataclass(frozen=True)
class Excerpt:
    """Lines that are shown as they are."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Failure:
    run: RunResult


Block = Heading | Paragraph | Table | Excerpt | Failure


def notes(sentences: Sequence[str]) -> list[Block]:
    return [Paragraph(sentence, "dim") for sentence in sentences]


def message_lines(messages: Sequence[Message], limit: int | None, mark: str = "") -> list[str]:
    """The first line of each, and a count of those past `limit`."""
    lines: list[str] = []
    for message in messages[:limit]:
        first_line = message.text.partition("\n")[0]
        rule = f" [{message.rule}]" if message.rule else ""
        lines.append(f"{mark}{message.path}:{message.line}: {first_line}{rule}")
    if more := len(messages) - len(lines):
        lines.append(f"{mark}and {more:,} more")
    return lines
