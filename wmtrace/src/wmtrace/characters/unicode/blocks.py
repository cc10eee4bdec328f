"""A text as arrays, in pieces that fit the processor's cache."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wmtrace.characters.unicode.tables import INVISIBLE_RUN, TRAITS, Bytes, Codes, code_points
from wmtrace.core import progress

BLOCK_LENGTH = 2**17
_RUN_SAMPLE = 64


class Block(NamedTuple):
    start: int
    codes: Codes
    traits: Bytes
    present: int
    """Every trait that any character has."""
    overhang: int
    """How far the last run of invisible characters goes on past `codes`."""


def blocks(text: str) -> Iterable[Block]:
    return [_block(text, 0, 0)] if len(text) <= BLOCK_LENGTH else _pieces(text)


def _pieces(text: str) -> Iterator[Block]:
    """Cut at line ends where there are any, and never inside a run of invisible characters."""
    start = 0
    while start < len(text):
        progress.report("Reading characters", start, len(text))
        end = _cut(text, start + BLOCK_LENGTH)
        overhang = 0
        if run := INVISIBLE_RUN.match(text, end - 1):
            # A short run takes its neighbour along. Of a long one, only the start is looked at.
            overhang = max(0, run.end() - end - _RUN_SAMPLE)
            end = run.end() + (not overhang)
        yield _block(text[start : end - overhang], start, overhang)
        start = end


def _block(piece: str, start: int, overhang: int) -> Block:
    codes = code_points(piece)
    traits = TRAITS.take(codes, mode="wrap")
    return Block(start, codes, traits, int(np.bitwise_or.reduce(traits)), overhang)


def _cut(text: str, earliest: int) -> int:
    for separator in "\n ":
        if (found := text.find(separator, earliest, earliest + BLOCK_LENGTH // 4)) >= 0:
            return found + 1
    return min(earliest, len(text))
