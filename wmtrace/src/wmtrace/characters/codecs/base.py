"""What the decoders share."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from wmtrace.characters.findings import Finding, FindingClass, Spans

MOST_STRAYS = 2
_MOST_LEADING_STRAYS = 7  # Every alignment of a byte in binary.
ODD_CHARACTER_PENALTY = 2
_DIGITS = "0123456789abcdef"
_UNUSUAL = re.compile(r"[^ -~\t\n\r]")
_EVERYDAY = re.compile(
    "[\xa0-\u017f\u200c\u200d\u2010-\u2027\u20ac\u2600-\u27bf\u3000-\u30ff\u4e00-\u9fff"
    "\uac00-\ud7a3\ufe0f\uff01-\uff5e\U0001f1e6-\U0001faff]"
)


# How odd a character makes a message, where an unprintable one counts 1. Wrong decodings scatter
# characters over many scripts, so a script's only character is far odder than one of several.
_ODDNESS_OF_EVERYDAY = 0.01
_ODDNESS_AMONG_ITS_SCRIPT = 0.02
_ODDNESS_ALONE_IN_ITS_SCRIPT = 0.6


class Penalty:
    """Ranks the decodings of one run, in symbols left unread. Those below 1 only break ties.

    The fewer sequences a format rejects, the less its fit shows.
    """

    NONE = 0.0
    FIXED_WIDTH = 0.2
    VARIABLE_WIDTH = 0.3
    BARE_BITS_BEYOND_ASCII = 0.4
    BARE_BITS = 0.5
    GUESSED = 1.0
    UNREAD = 4.0


class Tolerance:
    """The oddness for each character that a message may have, by what else vouches for it."""

    NO_FRAMING = 0.05
    LITTLE_FRAMING = 0.13
    USUAL = 0.25
    CLEAR_FRAMING = 0.34


@dataclass(frozen=True, slots=True)
class Secrets:
    keys: Mapping[str, bytes]
    """The zero-width keys, by id."""
    password: str | None

    @property
    def password_bytes(self) -> bytes:
        return (self.password or "").encode(errors="surrogateescape")

    @property
    def locked(self) -> str:
        """Why an encrypted payload was not read."""
        if self.password is None:
            return "An encrypted payload is present. Give its password to read it."
        return "An encrypted payload is present, and the password does not open it."


@dataclass(frozen=True)
class Decoded:
    """One way to read part of a run."""

    kind: str
    start: int
    end: int
    payload: str | None
    description: str
    penalty: float = Penalty.NONE
    details: tuple[tuple[str, Any], ...] = ()
    category: FindingClass = FindingClass.PAYLOAD

    @classmethod
    def unknown(cls, start: int, end: int) -> "Decoded":
        description = "A run of invisible characters that varies as data does, in no known format."
        return cls("unknown-run", start, end, None, description)

    def finding(self, spans: Spans, *, whole: bool = False) -> Finding:
        details = dict(self.details)
        return Finding(
            self.kind, self.category, self.description, spans, self.payload, details, whole
        )


ENCRYPTED = (("encrypted", True),)
HEXADECIMAL = (("hexadecimal", True),)


class Alphabet:
    """Symbols in digit order."""

    def __init__(self, symbols: str) -> None:
        self.symbols = symbols
        self._stretch = re.compile(f"[{symbols}]+(?:[^{symbols}][{symbols}]+){{0,{MOST_STRAYS}}}")
        self._pure = re.compile(f"[{symbols}]+")
        self._foreign = re.compile(f"[^{symbols}]")
        self._digits = str.maketrans(symbols, _DIGITS[: len(symbols)])

    def digits(self, stretch: str) -> str:
        return self._foreign.sub("", stretch).translate(self._digits)

    def stretches(self, run: str, shortest: int, width: int = 1) -> Iterator[tuple[int, int, str]]:
        """Start, end and digits of each long stretch that is a whole number of `width` digits.

        The cover's own joiners may touch either end, and a stray may lie inside.
        """
        least = max(shortest, len(run) // 3)
        found = {m.span() for each in (self._stretch, self._pure) for m in each.finditer(run)}
        for first, last in sorted(span for span in found if span[1] - span[0] >= least):
            for start in range(first, first + _MOST_LEADING_STRAYS + 1):
                for end in range(last, last - MOST_STRAYS - 1, -1):
                    digits = self.digits(run[start:end])
                    if len(digits) >= shortest and len(digits) % width == 0:
                        yield start, end, digits


def numbers(digits: str, radix: int, width: int) -> list[int]:
    return [int(digits[at : at + width], radix) for at in range(0, len(digits), width)]


def to_bytes(digits: str, radix: int) -> bytes:
    """For a radix that is a power of two."""
    return int(digits or "0", radix).to_bytes(len(digits) * (radix.bit_length() - 1) // 8)


def utf8(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def from_code_points(values: list[int]) -> str | None:
    """The ports of these tools to JavaScript write surrogate pairs."""
    try:
        return "".join(map(chr, values)).encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, OverflowError):
        return None


def oddness(text: str) -> float:
    """Roughly, how many of its characters a real message would not hold."""
    unusual = _UNUSUAL.findall(text)
    blocks = Counter(ord(character) >> 7 for character in unusual)
    total = 0.0
    for character, count in Counter(unusual).items():
        if _EVERYDAY.match(character):
            total += _ODDNESS_OF_EVERYDAY * count
        elif not character.isprintable():
            total += count
        elif blocks[ord(character) >> 7] > 1:
            total += _ODDNESS_AMONG_ITS_SCRIPT * count
        else:
            total += _ODDNESS_ALONE_IN_ITS_SCRIPT
    return total


def is_readable(text: str, tolerance: float = Tolerance.USUAL) -> bool:
    return bool(text) and oddness(text) <= tolerance * len(text)


def is_in_whole_scripts(text: str) -> bool:
    """No odder than foreign words are: no character is unprintable, or alone in its script."""
    return oddness(text) <= _ODDNESS_AMONG_ITS_SCRIPT * len(text) + _ODDNESS_ALONE_IN_ITS_SCRIPT / 2


def is_wordlike(text: str) -> bool:
    """Four fifths letters, digits and spaces."""
    return sum(each.isalnum() or each == " " for each in text) >= 0.8 * len(text)


def message(data: bytes, tolerance: float = Tolerance.USUAL) -> str | None:
    """`data` as text, if that is what it seems to be."""
    text = utf8(data)
    return text if text and is_readable(text, tolerance) else None
