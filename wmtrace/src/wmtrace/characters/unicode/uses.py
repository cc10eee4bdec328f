"""The legitimate uses of invisible characters and special spaces, as a table of contexts.

Unicode's rules for identifiers (UTS #39) are narrower than what people write, so a character is
explained wherever a script or a convention that needs it stands beside it.
"""

from collections.abc import Iterable
from enum import IntEnum, auto

import numpy as np

from wmtrace.characters.unicode.neighbours import Near
from wmtrace.characters.unicode.tables import Bytes, fill


class Use(IntEnum):
    UNEXPLAINED = 0
    EMOJI = auto()
    JOINER = auto()
    WORD_BOUNDARY = auto()
    VARIANT = auto()
    SCRIPT_CONTROL = auto()
    DIRECTION = auto()
    BYTE_ORDER_MARK = auto()
    WIDE_SPACE = auto()
    # From here on, the words are spelt the same without the character.
    LOCALISATION = auto()
    HYPHENATION = auto()
    LINE_BREAKING = auto()
    LIGATURE = auto()
    MATHEMATICS = auto()
    PLACEHOLDER = auto()
    SPACING = auto()


FIRST_OPTIONAL_USE = Use.LOCALISATION

DESCRIPTIONS = {
    Use.EMOJI: "parts of emoji",
    Use.JOINER: "joiners that shape a cursive or Indic script",
    Use.WORD_BOUNDARY: "word boundaries in a script written without spaces",
    Use.VARIANT: "selectors that choose a form of the character before them",
    Use.SCRIPT_CONTROL: "controls that belong to the script or notation beside them",
    Use.DIRECTION: "direction marks in right-to-left text",
    Use.BYTE_ORDER_MARK: "byte-order marks at the start of a file or line",
    Use.WIDE_SPACE: "ideographic spaces",
    Use.LOCALISATION: "direction marks that software puts around names, dates and numbers",
    Use.HYPHENATION: "soft hyphens",
    Use.LINE_BREAKING: "hints on where a line may break",
    Use.LIGATURE: "joiners that make or break a ligature",
    Use.MATHEMATICS: "invisible mathematical operators",
    Use.PLACEHOLDER: "placeholders that editors leave on empty lines",
    Use.SPACING: "no-break and typographic spaces",
}


class Role(IntEnum):
    NONE = 0
    NON_JOINER = auto()
    JOINER = auto()
    BREAK = auto()
    NO_BREAK = auto()
    BYTE_ORDER_MARK = auto()
    SOFT_HYPHEN = auto()
    GRAPHEME_JOINER = auto()
    MONGOLIAN = auto()
    KHMER_VOWEL = auto()
    HANGUL_FILLER = auto()
    NOTATION = auto()
    OPERATOR = auto()
    LEFTWARD = auto()
    RIGHTWARD = auto()
    COMMON_SPACE = auto()
    WIDE_SPACE = auto()
    RARE_SPACE = auto()
    # These are explained only directly after their base.
    STANDARD_SELECTOR = auto()
    IDEOGRAPHIC_SELECTOR = auto()
    EMOJI_SELECTOR = auto()
    TAG = auto()


_MEMBERS = {
    Role.NON_JOINER: "\u200c",
    Role.JOINER: "\u200d",
    Role.BREAK: "\u200b",
    Role.NO_BREAK: "\u2060",
    Role.BYTE_ORDER_MARK: "\ufeff",
    Role.SOFT_HYPHEN: "\xad",
    Role.GRAPHEME_JOINER: "\u034f",
    Role.MONGOLIAN: "\u180b-\u180f",
    Role.KHMER_VOWEL: "\u17b4\u17b5",
    Role.HANGUL_FILLER: "\u115f\u1160\u3164\uffa0",
    Role.NOTATION: "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a",
    Role.OPERATOR: "\u2061-\u2064",
    Role.LEFTWARD: "\u061c\u200f\u202b\u202e\u2067",
    Role.RIGHTWARD: "\u200e\u202a\u202c\u202d\u2066\u2068\u2069",
    Role.COMMON_SPACE: "\xa0\u2002\u2003\u2006\u2007\u2009\u200a\u202f",
    Role.WIDE_SPACE: "\u3000",
    Role.RARE_SPACE: "\u2000\u2001\u2004\u2005\u2008\u205f",
    Role.STANDARD_SELECTOR: "\ufe00-\ufe06",
    Role.IDEOGRAPHIC_SELECTOR: "\U000e0100-\U000e011f",
    Role.EMOJI_SELECTOR: "\ufe0e\ufe0f",
    Role.TAG: "\U000e0020-\U000e007f",
}

ANY = frozenset(Near)
BLANK = frozenset({Near.EDGE, Near.SPACE})
ALPHABETIC = frozenset({Near.LETTER, Near.UPPER, Near.LIGATING, Near.MARK})
SIGNS = frozenset({Near.PUNCTUATION, Near.KEYCAP, Near.NUMBER, Near.NOTATION})
_SHAPED = {Near.CURSIVE, Near.BRAHMIC, Near.UNSPACED, Near.MONGOLIAN, Near.HEBREW}
_UNSPACED = {Near.UNSPACED, Near.IDEOGRAPH, Near.EAST_ASIAN, Near.HANGUL}

ROLES = np.zeros(0x110000, np.uint8)
for _role, _members in _MEMBERS.items():
    fill(ROLES, _members, _role)

_USES = np.zeros((32, 32, 32), np.uint8)


def _between(use: Use, role: Role, before: Iterable[Near], after: Iterable[Near]) -> None:
    _USES[role][np.ix_(list(before), list(after))] = use


def _beside(use: Use, role: Role, one: Iterable[Near], other: Iterable[Near] = ANY) -> None:
    _between(use, role, one, other)
    _between(use, role, other, one)


# Later rules override earlier ones.
_between(Use.LIGATURE, Role.NON_JOINER, {Near.LIGATING}, {Near.LETTER, Near.LIGATING})
_between(Use.LIGATURE, Role.JOINER, {Near.LIGATING}, {Near.LETTER, Near.LIGATING})
_beside(Use.JOINER, Role.NON_JOINER, _SHAPED)
_beside(Use.JOINER, Role.JOINER, _SHAPED)
_between(Use.EMOJI, Role.JOINER, {Near.EMOJI}, {Near.EMOJI})
_beside(Use.LINE_BREAKING, Role.BREAK, SIGNS, ANY - BLANK)
_between(Use.LINE_BREAKING, Role.BREAK, {Near.LETTER, Near.LIGATING}, {Near.UPPER})
_beside(Use.WORD_BOUNDARY, Role.BREAK, _UNSPACED)
_beside(Use.LINE_BREAKING, Role.NO_BREAK, SIGNS | _UNSPACED)
_between(Use.BYTE_ORDER_MARK, Role.BYTE_ORDER_MARK, {Near.EDGE}, ANY)
for _role in (Role.BREAK, Role.NON_JOINER, Role.JOINER):
    _between(Use.PLACEHOLDER, _role, {Near.EDGE}, {Near.EDGE})
_between(Use.HYPHENATION, Role.SOFT_HYPHEN, ANY - BLANK, ANY - {Near.SPACE})
_beside(Use.SCRIPT_CONTROL, Role.GRAPHEME_JOINER, _SHAPED | {Near.MARK})
_beside(Use.SCRIPT_CONTROL, Role.MONGOLIAN, {Near.MONGOLIAN})
_between(Use.SCRIPT_CONTROL, Role.KHMER_VOWEL, {Near.UNSPACED}, ANY)
_beside(Use.SCRIPT_CONTROL, Role.HANGUL_FILLER, {Near.HANGUL})
_beside(Use.SCRIPT_CONTROL, Role.NOTATION, {Near.NOTATION})
_beside(Use.MATHEMATICS, Role.OPERATOR, SIGNS)
_beside(Use.LOCALISATION, Role.RIGHTWARD, ANY - ALPHABETIC)
_between(Use.VARIANT, Role.IDEOGRAPHIC_SELECTOR, {Near.IDEOGRAPH}, ANY)
_between(Use.VARIANT, Role.STANDARD_SELECTOR, ANY - BLANK - ALPHABETIC, ANY)
_between(Use.SPACING, Role.COMMON_SPACE, ANY, ANY)
_beside(Use.SPACING, Role.RARE_SPACE, ANY - ALPHABETIC)
_between(Use.SPACING, Role.WIDE_SPACE, ANY, ANY)
_beside(Use.WIDE_SPACE, Role.WIDE_SPACE, _UNSPACED | BLANK)

_USES_AMID_RIGHT_TO_LEFT = _USES.copy()
_USES_AMID_RIGHT_TO_LEFT[[Role.LEFTWARD, Role.RIGHTWARD]] = Use.DIRECTION


def uses(roles: Bytes, before: Bytes, after: Bytes, *, right_to_left: bool = False) -> Bytes:
    """The use of each character, given the classes of its visible neighbours."""
    return (_USES_AMID_RIGHT_TO_LEFT if right_to_left else _USES)[roles, before, after]
