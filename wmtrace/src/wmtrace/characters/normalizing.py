"""A text as it was before character tricks, for a second statistical test."""

import re
from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_
from unicodedata import normalize

from wmtrace.characters.channels import homoglyphs, spaces
from wmtrace.characters.findings import joined, pairs, singles
from wmtrace.characters.survey import explain_block
from wmtrace.characters.unicode.blocks import Block, blocks
from wmtrace.characters.unicode.tables import FOREIGN, INVISIBLE, ODD_SPACE
from wmtrace.characters.unicode.uses import FIRST_OPTIONAL_USE, Use
from wmtrace.core.edits import Edit, Edited

_COMPOSING = re.compile("[\u0300-\u036f\u1161-\u11c2\u3099\u309a]")
_DECOMPOSED = re.compile(f".{_COMPOSING.pattern}{{1,30}}")


def undisguise(source: Edited) -> Edited:
    """Undo whatever changes the tokens but not the reading.

    Only the invisible characters that spelling needs are kept: a soft hyphen is legitimate, but
    hides a statistical mark as well as any other.
    """
    if source.text.isascii():
        return source
    result = source
    present = reduce(or_, (block.present for block in blocks(source.text)))
    for trait, step in ((INVISIBLE, _invisibles), (ODD_SPACE, _spaces), (FOREIGN, _letters)):
        if present & trait:
            result = result.apply(_each_block(result.text, step))
    if _COMPOSING.search(result.text):
        result = result.apply(_accents(result.text))
    return result


def _each_block(text: str, step: Callable[[str, Block], Iterator[Edit]]) -> Iterator[Edit]:
    for block in () if text.isascii() else blocks(text):
        yield from step(text, block)


def _invisibles(text: str, block: Block) -> Iterator[Edit]:
    if block.present & INVISIBLE:
        positions, uses, unexplained = explain_block(block)
        positions = positions + block.start
        optional = (uses >= FIRST_OPTIONAL_USE) | ((uses == Use.BYTE_ORDER_MARK) & (positions > 0))
        spans = joined([unexplained, singles(positions[optional])])
        for start, end in pairs(spans[spans[:, 0].argsort()]):
            yield start, end, ""


def _spaces(text: str, block: Block) -> Iterator[Edit]:
    if block.present & ODD_SPACE:
        found = spaces.odd_spaces(text, block)
        for position in found.positions[found.uses != Use.WIDE_SPACE].tolist():
            yield position, position + 1, " "


def _letters(text: str, block: Block) -> Iterator[Edit]:
    if words := homoglyphs.suspect_words(block):
        chosen = words.latin | words.foreign
        for (start, end), latin in zip(
            pairs(words.spans[chosen]), words.latin[chosen].tolist(), strict=True
        ):
            restore = homoglyphs.to_latin if latin else homoglyphs.from_latin
            yield start, end, restore(text[start:end])


def _accents(text: str) -> Iterator[Edit]:
    for match in _DECOMPOSED.finditer(text):
        if len(composed := normalize("NFC", match[0])) < len(match[0]):
            yield match.start(), match.end(), composed
