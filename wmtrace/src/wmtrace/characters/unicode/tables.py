"""The few traits that are looked up for every character of a text, one bit each."""

import re

import numpy as np
from numpy.typing import NDArray

from wmtrace.characters.unicode.lookalikes import CYRILLIC_TWINS, IDENTICAL, SIMILAR
from wmtrace.core.arrays import Ints

Codes = NDArray[np.uint32]
Bytes = NDArray[np.uint8]

INVISIBLE = 1
ODD_SPACE = 2
RIGHT_TO_LEFT = 4
LATIN_ONLY = 8  # A Latin letter with no Cyrillic twin.
LATIN_TWIN = 16
FOREIGN_TWIN = 32  # A letter of another script that looks exactly like a Latin one.
FOREIGN_SIMILAR = 64
FOREIGN_ONLY = 128  # Any other Greek, Cyrillic, Armenian or Cherokee letter.
LATIN = LATIN_ONLY | LATIN_TWIN
FOREIGN = FOREIGN_TWIN | FOREIGN_SIMILAR | FOREIGN_ONLY

# Default_Ignorable_Code_Point and the three annotation controls. The tests hold this to `regex`,
# which takes longer to import than a book takes to inspect.
INVISIBLES = (
    "\xad\u034f\u061c\u115f-\u1160\u17b4-\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
ODD_SPACES = "\xa0\u2000-\u200a\u202f\u205f\u3000"
RIGHT_TO_LEFT_BLOCKS = (
    "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
)
INVISIBLE_RUN = re.compile(f"[{INVISIBLES}]+")


def fill(table: Bytes, members: str, value: int) -> None:
    """Set `value` for `members`, written as the inside of a character class."""
    for first, last in re.findall("(.)(?:-(.))?", members):
        table[ord(first) : ord(last or first) + 1] = value


def _trait_table() -> Bytes:
    table = np.zeros(0x110000, np.uint8)
    fill(table, RIGHT_TO_LEFT_BLOCKS, RIGHT_TO_LEFT)
    fill(table, "A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02af\u1e00-\u1eff", LATIN_ONLY)
    fill(table, "\u0386-\u0556\u0561-\u0587\u13a0-\u13f5\u1f00-\u1ffc", FOREIGN_ONLY)
    fill(table, INVISIBLES, INVISIBLE)
    fill(table, ODD_SPACES, ODD_SPACE)
    table[list(map(ord, CYRILLIC_TWINS.values()))] = LATIN_TWIN
    table[list(map(ord, IDENTICAL))] = FOREIGN_TWIN
    table[list(map(ord, SIMILAR))] = FOREIGN_SIMILAR
    return table


TRAITS = _trait_table()


def code_points(text: str) -> Codes:
    return np.frombuffer(np.array(text), np.uint32, len(text))


def having(traits: Bytes, wanted: int) -> Ints:
    """The positions that have any of the wanted traits. A character has at most one."""
    return (traits == wanted if wanted.bit_count() == 1 else (traits & wanted) != 0).nonzero()[0]


# On a page of text, each of NumPy's `max`, `any` and `all` costs as much as a pass over the page.
# `argmax` and `count_nonzero` skip their machinery, and take a quarter of the time.
def largest(values: NDArray[np.unsignedinteger]) -> int:
    return values.item(values.argmax())


def has_zero(values: Bytes) -> bool:
    return bool(np.count_nonzero(values) < values.size)
