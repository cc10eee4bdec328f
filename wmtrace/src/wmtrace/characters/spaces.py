"""Special spaces that stand where ordinary ones belong."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from wmtrace.characters.findings import Class, Finding, clusters, singles
from wmtrace.characters.neighbours import Near, neighbours
from wmtrace.characters.passages import Passage
from wmtrace.characters.repertoire import ODD_SPACE, Bytes, Codes, having
from wmtrace.characters.structure import repeats
from wmtrace.characters.uses import ALPHABETIC, ROLES, Role, uses
from wmtrace.core.arrays import Bools, Ints

_GAP = 80
_FEWEST = 6
_WIDEST_MEAN_GAP = 30
_NO_BREAK = (0xA0, 0x202F)
_EVERYDAY = (0xA0, 0x3000)
_IN_WORD = np.zeros(32, np.bool_)
_IN_WORD[[*ALPHABETIC, Near.CURSIVE, Near.BRAHMIC, Near.HEBREW, Near.HANGUL]] = True


@dataclass(frozen=True)
class Spaces:
    positions: Ints
    characters: Codes
    uses: Bytes
    between_words: Bools
    """After a word of two letters or more and before a letter: typography has no use for that."""


def odd_spaces(passage: Passage) -> Spaces:
    codes, positions = passage.codes, having(passage.traits, ODD_SPACE)
    characters = codes.take(positions)
    earlier, before, after = neighbours(codes, positions + np.array([[-2], [-1], [1]]))
    between_words = _IN_WORD.take(earlier) & _IN_WORD.take(before) & _IN_WORD.take(after)
    found = uses(characters, before, after)
    return Spaces(positions + passage.start, characters, found, between_words)


def findings(parts: list[Spaces]) -> list[Finding]:
    if sum(np.count_nonzero(part.between_words) for part in parts) < _FEWEST and all(
        part.uses.all() for part in parts
    ):
        return []
    spans = singles(np.concatenate([part.positions for part in parts]))
    characters = np.concatenate([part.characters for part in parts])
    between_words = np.concatenate([part.between_words for part in parts])
    stray = np.concatenate([part.uses for part in parts]) == 0
    found: list[Finding] = []
    for group in clusters(spans, gap=_GAP, weights=between_words.astype(np.int64), least=_FEWEST):
        telling = between_words[group]
        category = _judge(spans[group, 0][telling], characters[group][telling])
        if category is None:
            continue
        members = telling | ~np.isin(characters[group], (*_NO_BREAK, *_EVERYDAY))
        if category is Class.PAYLOAD:
            members |= np.isin(characters[group], _substitutes(characters[group][telling]))
        stray[group] = False
        description = (
            "Special spaces replace ordinary ones in a pattern that can carry data."
            if category is Class.PAYLOAD
            else "Many special spaces replace ordinary ones, as some editors and converters do."
        )
        found.append(
            Finding(
                "substituted-spaces",
                category,
                description,
                spans[group][members],
                whole=True,
                restore=_plain,
            )
        )
    if stray.any():
        description = "An unusual space between two words."
        found.append(
            Finding("unusual-space", Class.ANOMALY, description, spans[stray], restore=_plain)
        )
    return found


def _substitutes(characters: Codes) -> Codes:
    """The spaces that the pattern is made of. One no-break space among them is the cover's."""
    kinds, counts = np.unique(characters, return_counts=True)
    return kinds[(kinds != 0xA0) | (counts * 8 > len(characters))]


def _judge(positions: Ints, characters: Codes) -> Class | None:
    if np.count_nonzero(ROLES.take(characters) == Role.RARE_SPACE) >= _FEWEST:
        return Class.PAYLOAD
    if positions[-1] - positions[0] > _WIDEST_MEAN_GAP * len(positions):
        return None
    symbols = "".join(chr(code) for code in characters[:2048].tolist() if code not in _EVERYDAY)
    minority = sum(count for _, count in Counter(symbols).most_common()[1:])
    if minority >= max(3, len(symbols) // 6) and not repeats(symbols):
        return Class.PAYLOAD
    return Class.ANOMALY


def _plain(_: str) -> str:
    return " "
