"""A text as it was before character tricks, for a second statistical test."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from io import StringIO
from operator import or_
from unicodedata import normalize

import numpy as np

from wmtrace.characters.channels import homoglyphs, spaces
from wmtrace.characters.findings import joined, pairs, singles
from wmtrace.characters.survey import explain_block
from wmtrace.characters.unicode.blocks import Block, blocks
from wmtrace.characters.unicode.tables import FOREIGN, INVISIBLE, ODD_SPACE
from wmtrace.characters.unicode.uses import FIRST_OPTIONAL_USE, Use
from wmtrace.core.arrays import Ints

_COMPOSING = re.compile("[\u0300-\u036f\u1161-\u11c2\u3099\u309a]")
_DECOMPOSED = re.compile(f".{_COMPOSING.pattern}{{1,30}}")

_Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Rewritten:
    text: str
    shifts: tuple[tuple[Ints, Ints], ...] = ()
    """For each rewriting: the offsets at which text went missing, and the totals missing."""

    def source_offset(self, offset: int) -> int:
        """Where the character at `offset` stands in the original."""
        for cuts, missing in reversed(self.shifts):
            offset += int(missing[cuts.searchsorted(offset, side="right")])
        return offset


def undisguise(text: str) -> Rewritten | None:
    """Undo whatever changes the tokens but not the reading. None if there is nothing to undo.

    Only the invisible characters that spelling needs are kept: a soft hyphen is legitimate, but
    hides a statistical mark as well as any other.
    """
    if text.isascii():
        return None
    result = Rewritten(text)
    present = reduce(or_, (block.present for block in blocks(text)))
    for trait, step in ((INVISIBLE, _invisibles), (ODD_SPACE, _spaces), (FOREIGN, _letters)):
        if present & trait:
            result = _apply(result, _each_block(result.text, step))
    if _COMPOSING.search(result.text):
        result = _apply(result, _accents(result.text))
    return None if result.text == text else result


def _each_block(text: str, step: Callable[[str, Block], Iterator[_Edit]]) -> Iterator[_Edit]:
    for block in () if text.isascii() else blocks(text):
        yield from step(text, block)


def _invisibles(text: str, block: Block) -> Iterator[_Edit]:
    if block.present & INVISIBLE:
        positions, uses, unexplained = explain_block(block)
        positions = positions + block.start
        optional = (uses >= FIRST_OPTIONAL_USE) | ((uses == Use.BYTE_ORDER_MARK) & (positions > 0))
        spans = joined([unexplained, singles(positions[optional])])
        for start, end in pairs(spans[spans[:, 0].argsort()]):
            yield start, end, ""


def _spaces(text: str, block: Block) -> Iterator[_Edit]:
    if block.present & ODD_SPACE:
        found = spaces.odd_spaces(text, block)
        for position in found.positions[found.uses != Use.WIDE_SPACE].tolist():
            yield position, position + 1, " "


def _letters(text: str, block: Block) -> Iterator[_Edit]:
    if words := homoglyphs.suspect_words(block):
        chosen = words.latin | words.foreign
        for (start, end), latin in zip(
            pairs(words.spans[chosen]), words.latin[chosen].tolist(), strict=True
        ):
            restore = homoglyphs.to_latin if latin else homoglyphs.from_latin
            yield start, end, restore(text[start:end])


def _accents(text: str) -> Iterator[_Edit]:
    for match in _DECOMPOSED.finditer(text):
        if len(composed := normalize("NFC", match[0])) < len(match[0]):
            yield match.start(), match.end(), composed


def _apply(source: Rewritten, edits: Iterator[_Edit]) -> Rewritten:
    result, done = StringIO(newline=""), 0
    cuts: list[int] = []
    missing = [0]
    for start, end, replacement in edits:
        result.write(source.text[done:start])
        result.write(replacement)
        done = end
        if lost := end - start - len(replacement):
            missing.append(missing[-1] + lost)
            cuts.append(end - missing[-1])
    if not done:
        return source
    result.write(source.text[done:])
    shift = np.array(cuts, np.int64), np.array(missing, np.int64)
    return Rewritten(result.getvalue(), (*source.shifts, shift))
