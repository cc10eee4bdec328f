"""From offsets to lines and columns."""

from collections.abc import Iterable, Iterator


def lines_and_columns(text: str, offsets: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Both count from 1. The offsets must ascend, so that the text is read once."""
    line_end = "\n" if "\n" in text or "\r" not in text else "\r"
    line, line_start, counted = 1, 0, 0
    for offset in offsets:
        line += text.count(line_end, counted, offset)
        line_start = text.rfind(line_end, counted, offset) + 1 or line_start
        counted = offset
        yield line, offset - line_start + 1
