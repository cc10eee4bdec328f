"""An edited text, with the way back from its offsets to those of its source."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import accumulate

Edit = tuple[int, int, str]
"""A start, an end, and what replaces the text between them."""


class Edited:
    """`list_edits` is called only when an offset is asked for, which most texts never need."""

    def __init__(
        self,
        text: str,
        source: "Edited | None" = None,
        list_edits: Callable[[], Iterable[Edit]] = tuple,
    ) -> None:
        self.text = text
        self._source = source
        self._list_edits = list_edits

    def substitute(self, pattern: re.Pattern[str], replacement: str) -> "Edited":
        """Replace each match. `replacement` is literal, and holds no backslash."""
        text, count = pattern.subn(replacement, self.text)
        if not count:
            return self
        return Edited(
            text,
            self,
            lambda: ((*each.span(), replacement) for each in pattern.finditer(self.text)),
        )

    def apply(self, edits: Iterable[Edit]) -> "Edited":
        """The edits are in order, and do not overlap."""
        edits = list(edits)
        if not edits:
            return self
        pieces: list[str] = []
        done = 0
        for start, end, replacement in edits:
            pieces += self.text[done:start], replacement
            done = end
        pieces.append(self.text[done:])
        return Edited("".join(pieces), self, lambda: edits)

    def source_offset(self, offset: int) -> int:
        """Where the character at `offset` stands in the text before any edit."""
        if self._source is None:
            return offset
        edits, starts = self._moving_edits
        if index := bisect_right(starts, offset):
            start, end, replacement = edits[index - 1]
            inside = offset - starts[index - 1]
            beyond = inside - len(replacement)
            offset = end + beyond if beyond >= 0 else min(start + inside, end)
        return self._source.source_offset(offset)

    @cached_property
    def _moving_edits(self) -> tuple[list[Edit], list[int]]:
        """The edits that change the length, and where each replacement starts in the result."""
        edits = [edit for edit in self._list_edits() if _growth(edit)]
        grown = accumulate(map(_growth, edits), initial=0)
        return edits, [edit[0] + shift for edit, shift in zip(edits, grown, strict=False)]


def _growth(edit: Edit) -> int:
    start, end, replacement = edit
    return len(replacement) - (end - start)
