"""Text shifted into a private-use area, where most fonts draw nothing or a box."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from wmtrace.characters.codecs.base import Tolerance, is_wordlike, message
from wmtrace.characters.findings import Finding, FindingClass, listed
from wmtrace.characters.structure import is_chart
from wmtrace.characters.unicode.blocks import Block
from wmtrace.characters.unicode.tables import largest

# Of the basic plane's area, only the first page counts. Symbol fonts and Adobe's small capitals
# put ordinary letters in later ones, at their ASCII offsets.
_RUN = re.compile("[\ue000-\ue0ff]{4,}|[\U000f0000-\U0010ffff]{4,}")
_FIRST = 0xE000
_FIRST_ASTRAL = 0xF0000
_SHORTEST = 4
_FEWEST_DIFFERENT = 4
_SHORTEST_WITHOUT_WORDS = 12


def may_occur(block: Block) -> bool:
    highest = largest(block.codes)
    if highest < _FIRST or highest >= _FIRST_ASTRAL:
        return highest >= _FIRST
    return bool(np.count_nonzero(block.codes >> 8 == _FIRST >> 8))


def findings(text: str, suspects: list[range]) -> list[Finding]:
    places: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for run in _runs(text, suspects):
        if payload := _message(run[0]):
            places[payload].append(run.span())
    description = "Text in private-use characters."
    return [
        Finding("private-use", FindingClass.PAYLOAD, description, listed(spans), payload)
        for payload, spans in places.items()
    ]


def _runs(text: str, suspects: list[range]) -> Iterator[re.Match[str]]:
    """Those that begin in a suspect block. Searching a whole text takes five times the survey."""
    done = 0
    for block in suspects:
        while start := _RUN.search(text, max(done, block.start), block.stop + _SHORTEST - 1):
            run = _RUN.match(text, start.start()) or start
            done = run.end()
            yield run


def _message(run: str) -> str | None:
    """A row of icons may spell something too, but is short, repetitive or in order."""
    if ord(min(run)) >> 8 != ord(max(run)) >> 8 or len(set(run)) < _FEWEST_DIFFERENT:
        return None
    text = message(bytes(ord(each) & 0xFF for each in run), Tolerance.NO_FRAMING)
    if text is None or is_chart(run):
        return None
    return text if is_wordlike(text) or len(text) >= _SHORTEST_WITHOUT_WORDS else None
