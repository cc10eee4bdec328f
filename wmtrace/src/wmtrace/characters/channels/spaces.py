"""Special spaces that stand where ordinary ones belong."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from wmtrace.characters.findings import Finding, FindingClass, clusters, singles
from wmtrace.characters.structure import repeats
from wmtrace.characters.unicode.blocks import Block
from wmtrace.characters.unicode.neighbours import Near, neighbours
from wmtrace.characters.unicode.tables import ODD_SPACE, Bytes, Codes, has_zero, having
from wmtrace.characters.unicode.uses import ALPHABETIC, ROLES, Role, Use, uses
from wmtrace.core.arrays import Bools, Ints

_GAP = 80
_FEWEST = 6
_WIDEST_MEAN_GAP = 30
_NO_BREAK = (0xA0, 0x202F)
_EVERYDAY = (0xA0, 0x3000)
_TYPOGRAPHIC = (0xA0, 0x2009, 0x202F, 0x3000)  # French binds words with any mixture of these.
_FEWEST_OF_FEW_SORTS = 12
_MENTION_END = 0x2005  # WeChat and its like end a mention with it.
_MENTION = re.compile("@[^@\n\u2005]*\\Z")
_LONGEST_NAME = 40
_AROUND = np.array([[-2], [-1], [1]])
_IN_WORD = np.zeros(32, np.bool_)
_IN_WORD[[*ALPHABETIC, Near.CURSIVE, Near.BRAHMIC, Near.HEBREW, Near.HANGUL]] = True


class Spaces(NamedTuple):
    positions: Ints
    characters: Codes
    uses: Bytes
    between_words: Bools
    """After a word of two letters or more and before a letter: typography has no use for that."""


def odd_spaces(text: str, block: Block) -> Spaces:
    codes, positions = block.codes, having(block.traits, ODD_SPACE)
    characters = codes.take(positions)
    around = neighbours(codes, positions + _AROUND)  # (3, spaces)
    in_word = _IN_WORD.take(around)
    between_words = in_word[0] & in_word[1] & in_word[2]
    found = uses(ROLES.take(characters), around[1], around[2])
    positions += block.start
    for index in (characters == _MENTION_END).nonzero()[0].tolist():
        end = int(positions[index])
        if _MENTION.search(text, max(0, end - _LONGEST_NAME), end):
            found[index] = Use.SPACING
            between_words[index] = False
    return Spaces(positions, characters, found, between_words)


def findings(text: str, parts: list[Spaces]) -> list[Finding]:
    suspects = sum(np.count_nonzero(part.between_words) for part in parts)
    if suspects < _FEWEST and not any(has_zero(part.uses) for part in parts):
        return []
    spans = singles(np.concatenate([part.positions for part in parts]))
    characters = np.concatenate([part.characters for part in parts])
    between_words = np.concatenate([part.between_words for part in parts])
    stray = np.concatenate([part.uses for part in parts]) == 0
    found: list[Finding] = []
    for group in clusters(spans, gap=_GAP, weights=between_words.astype(np.int64), least=_FEWEST):
        telling = between_words[group]
        category = _judge(text, spans[group, 0][telling], characters[group][telling])
        if category is None:
            continue
        members = telling | ~np.isin(characters[group], (*_NO_BREAK, *_EVERYDAY))
        if category is FindingClass.PAYLOAD:
            members |= np.isin(characters[group], _substitutes(characters[group][telling]))
        stray[group] = False
        description = (
            "Special spaces replace ordinary ones in a pattern that can carry data."
            if category is FindingClass.PAYLOAD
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
            Finding(
                "unusual-space", FindingClass.ANOMALY, description, spans[stray], restore=_plain
            )
        )
    return found


def _substitutes(characters: Codes) -> Codes:
    """The spaces that the pattern is made of. One no-break space among them is the cover's."""
    kinds, counts = np.unique(characters, return_counts=True)
    return kinds[(kinds != 0xA0) | (counts * 8 > len(characters))]


def _judge(text: str, positions: Ints, characters: Codes) -> FindingClass | None:
    rare = np.count_nonzero(ROLES.take(characters) == Role.RARE_SPACE)
    if rare >= _FEWEST and len(np.unique(characters)) >= 3:
        return FindingClass.PAYLOAD
    first, last = int(positions[0]), int(positions[-1])
    if last - first > _WIDEST_MEAN_GAP * len(positions):
        return None
    # Typesetting uses one or two sorts here and there. Data replaces a third of the spaces or more.
    unusual = np.count_nonzero(~np.isin(characters, _TYPOGRAPHIC))
    is_dense = 2 * len(positions) >= text.count(" ", first, last)
    if unusual < _FEWEST_OF_FEW_SORTS or not is_dense:
        return FindingClass.ANOMALY
    return (
        FindingClass.PAYLOAD
        if rare >= _FEWEST or _is_irregular_mixture(characters)
        else FindingClass.ANOMALY
    )


def _is_irregular_mixture(characters: Codes) -> bool:
    symbols = "".join(chr(code) for code in characters[:2048].tolist() if code not in _EVERYDAY)
    minority = sum(count for _, count in Counter(symbols).most_common()[1:])
    return minority >= max(3, len(symbols) // 6) and not repeats(symbols)


def _plain(_: str) -> str:
    return " "
