"""What stands beside a hidden character, by Unicode's properties."""

from enum import IntEnum, auto
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from wmtrace.characters.unicode.tables import Bytes, Codes, has_zero
from wmtrace.core.arrays import Ints

if TYPE_CHECKING:
    import regex


class Near(IntEnum):
    EMOJI = auto()
    EDGE = auto()
    SPACE = auto()
    KEYCAP = auto()
    MONGOLIAN = auto()
    UNSPACED = auto()
    CURSIVE = auto()
    BRAHMIC = auto()
    IDEOGRAPH = auto()
    HANGUL = auto()
    EAST_ASIAN = auto()
    HEBREW = auto()
    NOTATION = auto()
    MARK = auto()
    LIGATING = auto()
    UPPER = auto()
    LETTER = auto()
    NUMBER = auto()
    PUNCTUATION = auto()


# The first that matches wins.
_MEMBERS = {
    Near.EMOJI: r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{RI}\ufe0e\ufe0f\U000e007f]",
    Near.EDGE: r"[\n\r\x85\u2028\u2029\p{Default_Ignorable_Code_Point}]",
    Near.SPACE: r"\s",
    Near.KEYCAP: r"[0-9#*]",
    Near.MONGOLIAN: r"\p{Script=Mongolian}",
    Near.UNSPACED: r"[\p{Line_Break=SA}\p{Script=Khmer}\p{Script=Myanmar}\p{Script=Tibetan}"
    r"\p{Script=Javanese}\p{Script=Balinese}]",
    Near.CURSIVE: r"[\p{jt=D}\p{jt=R}\p{jt=L}\p{jt=C}\p{Script=Arabic}\p{Script=Manichaean}"
    r"\u064b-\u065f\u0670]",
    Near.BRAHMIC: r"(?=[\p{L}\p{M}])[\P{Indic_Syllabic_Category=Other}\p{Script=Tifinagh}]",
    Near.IDEOGRAPH: r"\p{Ideographic}",
    Near.HANGUL: r"\p{Script=Hangul}",
    Near.EAST_ASIAN: r"[\u3001-\u30ff\uff01-\uff9f]",
    Near.HEBREW: r"\p{Script=Hebrew}",
    Near.NOTATION: r"(?![\x00-\x7f])[\p{Math}\p{Script=Egyptian_Hieroglyphs}\p{Script=Duployan}"
    r"\U0001d100-\U0001d1ff]",
    Near.MARK: r"\p{M}",
    Near.LIGATING: r"[f\u017f]",
    Near.UPPER: r"\p{Lu}",
    Near.LETTER: r"\p{L}",
    Near.NUMBER: r"\p{N}",
    Near.PUNCTUATION: r".",
}

# Filled as characters are met. Threads that race write the same values.
_KNOWN = np.zeros(0x110000, np.uint8)


@cache
def _classifier() -> "regex.Pattern[str]":
    import regex

    return regex.compile("|".join(f"({_MEMBERS[near]})" for near in Near))


def neighbours(codes: Codes, positions: Ints) -> Bytes:
    """The class at each position. One past either end reads as the end itself."""
    wanted = codes.take(positions, mode="clip")
    classes = _KNOWN.take(wanted)
    if not has_zero(classes):
        return classes
    for code in set(wanted[classes == 0].tolist()):
        match = _classifier().match(chr(code))
        _KNOWN[code] = (match and match.lastindex) or Near.PUNCTUATION
    return _KNOWN.take(wanted)
