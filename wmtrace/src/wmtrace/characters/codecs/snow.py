"""SNOW: three bits in each group of spaces at the ends of lines, after a first tab.

The format has no checksum, and any untidy whitespace spells some bits. So a verdict needs either
a legible message, or whitespace laid out exactly as the program fills its lines.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from wmtrace.characters.codecs import ice, snow_codes
from wmtrace.characters.codecs.base import (
    ENCRYPTED,
    Decoded,
    Penalty,
    Secrets,
    Tolerance,
    is_wordlike,
    message,
    to_bytes,
)
from wmtrace.characters.findings import Finding, FindingClass, listed
from wmtrace.characters.structure import repeats

KIND = "snow"
_MOST_BITS = 2**20
_MOST_DECRYPTED_BITS = 2**15
_MOST_STARTS = 20
_TAB_WIDTH = 8
_DEFAULT_LINE_LENGTH = 80
_FEWEST_LINES_OF_OTHER_LENGTH = 4
_FEWEST_GROUPS = 6  # Two bytes.
_FEWEST_GROUPS_OF_NOISE = 12
# Random bits are five letters or digits in a row about once in a thousand.
_SHORTEST_SURE_MESSAGE = 5

_TELLTALE = re.compile(r"\t(?: {1,7}\t{0,9}|(?<= \t)\t{0,9})(?=[\r\n]|\Z)")
_PADDED_LINE_END = re.compile(r"[\r\n](?<=[ \t][\r\n])")
_GROUP = re.compile(r" *\t| +")
_BITS = [f"{size:03b}"[::-1] for size in range(8)]
_UNSPEAKABLE = re.compile(r"[a-z][A-Z]|[b-df-hj-np-tv-xz]{5}|[a-z][,(\"]\w|\w\n\w.?\n")

_Span = tuple[int, int]


@dataclass(frozen=True)
class _Line:
    """The trailing whitespace of one line, and the number of spaces in each of its groups."""

    start: int
    end: int
    sizes: list[int]


class _Whitespace:
    """Lines that may hold one message."""

    def __init__(self, text: str, lines: list[_Line]) -> None:
        self.text = text
        self.lines = lines
        self.sizes = [size for line in lines for size in line.sizes]

    @property
    def is_well_formed(self) -> bool:
        """SNOW packs several groups into a line, and parts them by a tab only if one follows."""
        dangling = any(self.text.endswith(" \t", line.start, line.end) for line in self.lines)
        return not dangling and len(self.sizes) >= 1.5 * len(self.lines)

    @property
    def looks_random(self) -> bool:
        """Ciphertext uses all eight sizes evenly. Padding favours 0, most of all after a word."""
        count = len(self.sizes)
        later = self.lines[1:]
        columns = len(later) >= 3 and all(line.sizes[:1] == [0] for line in later)
        return (
            count >= _FEWEST_GROUPS_OF_NOISE
            and len(set(self.sizes)) >= min(7, 4 + count // 12)
            and self.sizes.count(0) <= count / 2
            and not columns
            and not repeats("".join(map(str, self.sizes)))
        )

    @cached_property
    def filled_lines(self) -> int:
        """How many lines, from the first, SNOW would write just so at some one line length."""
        shortest, longest = self._width(self.lines[0].end) + 1, 2**31
        count = 1
        for line, following in pairwise(self.lines):
            at_least = max(shortest, self._width(following.end) + 1)
            at_most = min(longest, *self._widths_refused(line, following))
            if at_least > at_most:
                break
            shortest, longest = at_least, at_most
            count += 1
        is_default = shortest <= _DEFAULT_LINE_LENGTH <= longest
        # A few lines fit some length by chance, so they must be all that there are.
        is_whole = count == len(self.lines) and len(self.sizes) >= 4 * count
        return count if is_default or is_whole or count >= _FEWEST_LINES_OF_OTHER_LENGTH else 0

    def _widths_refused(self, line: _Line, following: _Line) -> Iterator[int]:
        """How wide `line`, and each line skipped after it, would be with the next group."""
        group = " " * following.sizes[0] or "\t"
        separator = "\t" if self.text[line.end - 1] == " " else ""
        yield self._width(line.end, separator + group)
        for skipped in self.text[line.end : following.start].split("\n")[1:-1]:
            yield _columns(skipped.rstrip("\r") + group)

    def _width(self, end: int, added: str = "") -> int:
        return _columns(self.text[self.text.rfind("\n", 0, end) + 1 : end] + added)


def _columns(line: str) -> int:
    """SNOW counts bytes."""
    return len(line.encode(errors="replace").expandtabs(_TAB_WIDTH))


def find(text: str, secrets: Secrets) -> Iterator[Finding]:
    first_tab = text.find("\t")
    if first_tab < 0 or not _TELLTALE.search(text, first_tab):
        return
    unread: list[Finding] = []
    for whitespace in _candidates(text, first_tab):
        if decoded := _read(whitespace, secrets):
            finding = decoded.finding(listed(_with_added_lines(whitespace)), whole=True)
            if decoded.penalty == Penalty.NONE and not (unread and len(decoded.payload or "") < 6):
                yield finding
                return
            unread.append(finding)
    yield from sorted(unread, key=lambda finding: finding.category is not FindingClass.PAYLOAD)[:1]


def _candidates(text: str, first_tab: int) -> Iterator[_Whitespace]:
    """Whitespace that was added later, above or below, must not spoil the reading."""
    spans = list(_trailing(text, first_tab - bool(first_tab)))
    starts = [index for index, (start, _) in enumerate(spans) if text[start] == "\t"]
    telling = next((index for index in starts if " \t" in text[slice(*spans[index])]), 0)
    near = [index for index in starts if index <= telling][-_MOST_STARTS:]
    for first in dict.fromkeys([*starts[:1], *near]):
        if lines := _lines(text, spans[first:]):
            yield (whitespace := _Whitespace(text, lines))
            if 1 < whitespace.filled_lines < len(lines):
                yield _Whitespace(text, lines[: whitespace.filled_lines])


def _trailing(text: str, start: int) -> Iterator[_Span]:
    """Found from the line ends, which is several times as fast as trying every space."""
    ends = [match.start() for match in _PADDED_LINE_END.finditer(text, start + 1)]
    for end in ends + [len(text)] * text.endswith((" ", "\t")):
        yield start + len(text[start:end].rstrip(" \t")), end
        start = end


def _lines(text: str, spans: list[_Span]) -> list[_Line]:
    lines: list[_Line] = []
    bits = 0
    for start, end in spans:
        after_first_tab = start if lines else start + 1
        sizes = [group.count(" ") for group in _GROUP.findall(text, after_first_tab, end)]
        if max(sizes, default=0) > 7 or bits > _MOST_BITS:
            break
        bits += 3 * len(sizes)
        lines.append(_Line(start, end, sizes))
    return lines


def _with_added_lines(whitespace: _Whitespace) -> list[_Span]:
    """When the cover runs out, SNOW adds lines of nothing but whitespace."""
    text = whitespace.text
    spans = [(line.start, line.end) for line in whitespace.lines]
    end = len(text)
    while spans and end - spans[-1][1] <= 2 and not text[spans[-1][1] : end].strip("\r\n"):
        if text[spans[-1][0] - 1 : spans[-1][0]] not in ("\r", "\n"):
            break
        end = spans.pop()[0]
    return spans if end == len(text) else [*spans, (end, len(text))]


def _read(whitespace: _Whitespace, secrets: Secrets) -> Decoded | None:
    sizes = whitespace.sizes
    if len(sizes) < _FEWEST_GROUPS or len(set(sizes)) < 3 or not whitespace.is_well_formed:
        return None
    is_laid_out = whitespace.filled_lines == len(whitespace.lines)
    bits = "".join(_BITS[size] for size in sizes)
    decoded = Decoded(KIND, 0, 0, None, "Text hidden in trailing whitespace by SNOW.")
    payload = _plain(bits)
    if payload and (_is_sure(payload) or (is_laid_out and _is_likely(payload))):
        return replace(decoded, payload=payload)
    if secrets.password is not None and len(bits) <= _MOST_DECRYPTED_BITS:
        decrypted = _decrypt(bits, secrets.password_bytes)
        payload = _plain(decrypted) or (whitespace.looks_random and _expanded(decrypted, bits))
        if payload and (is_laid_out or _is_sure(payload)):
            description = "Text hidden in trailing whitespace by SNOW, read with the password."
            return replace(decoded, payload=payload, description=description, details=ENCRYPTED)
    if not whitespace.looks_random:
        return None
    payload = _expanded(bits, bits)
    if payload and not _UNSPEAKABLE.search(payload) and (is_laid_out or _is_phrase(payload)):
        description = (
            "Compressed text hidden in trailing whitespace by SNOW. "
            "If it reads as nonsense, it is also encrypted."
        )
        return replace(decoded, payload=payload, description=description, penalty=Penalty.GUESSED)
    if is_laid_out:
        description = f"{secrets.locked} It fills the lines exactly as SNOW does."
        return replace(decoded, description=description, penalty=Penalty.UNREAD, details=ENCRYPTED)
    description = "Irregular trailing whitespace: untidy, or encrypted SNOW in an edited text."
    return Decoded(
        "trailing-whitespace",
        0,
        0,
        None,
        description,
        Penalty.UNREAD,
        category=FindingClass.ANOMALY,
    )


def _is_sure(payload: str) -> bool:
    """Too legible to be chance, whatever the layout."""
    if len(set(payload)) < _SHORTEST_SURE_MESSAGE:
        return False
    return is_wordlike(payload) or len(payload) >= 2 * _SHORTEST_SURE_MESSAGE


def _is_likely(payload: str) -> bool:
    return is_wordlike(payload) or len(payload) >= 4


def _is_phrase(payload: str) -> bool:
    """Any bits decompress to letters, but seldom to three words or more with a vowel in each."""
    words = payload.split(" ")
    return len(words) >= 3 and all(re.fullmatch(r"(?i)\w*[aeiouy\d]\w*[.,!?]?", w) for w in words)


def _plain(bits: str) -> str | None:
    whole = len(bits) // 8 * 8
    return (
        message(to_bytes(bits[:whole], 2), Tolerance.LITTLE_FRAMING)
        if len(bits) - whole < 3
        else None
    )


def _expanded(bits: str, written: str) -> str | None:
    """Any bits decompress to letters. Only the zeros that fill the last group can refute them."""
    data, rest = snow_codes.decompress(bits)
    fits = len(rest) < 3 and "1" not in written[len(written) - len(rest) :]
    return message(data, Tolerance.LITTLE_FRAMING) if fits else None


def _decrypt(bits: str, password: bytes) -> str:
    """ICE in one-bit cipher feedback, keyed with seven bits of each byte of the password."""
    key_bits = "".join(f"{byte & 127:07b}" for byte in password[:1170]) or "0"
    key = to_bytes(key_bits + "0" * (-len(key_bits) % 64), 2)
    encrypt = ice.encryptor(key)
    state = encrypt(int.from_bytes(key[:8]))
    plain: list[str] = []
    for bit in map(int, bits):
        plain.append(str(bit ^ encrypt(state) >> 63))
        state = (state << 1 | bit) % 2**64
    return "".join(plain)
