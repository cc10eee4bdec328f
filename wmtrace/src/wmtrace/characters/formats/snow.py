"""SNOW: three bits in each group of spaces at the ends of lines, after a first tab."""

import re
from collections.abc import Iterator
from dataclasses import replace

from wmtrace.characters.findings import Finding, listed
from wmtrace.characters.formats import ice, snow_codes
from wmtrace.characters.formats.base import ENCRYPTED, Keys, Reading, message, to_bytes
from wmtrace.characters.structure import repeats

KIND = "snow"
_MOST_BITS = 2**20
_MOST_DECRYPTED_BITS = 2**15
_MOST_STARTS = 20

_TELLTALE = re.compile(r"\t(?: {1,7}\t{0,9}|(?<= \t)\t{0,9})(?=[\r\n]|\Z)")
_TRAILING = re.compile(r"(?<![ \t])[ \t]++(?=[\r\n]|\Z)")
_GROUP = re.compile(r" *\t| +")
_BITS = [f"{size:03b}"[::-1] for size in range(8)]
_UNSPEAKABLE = re.compile(r"[a-z][A-Z]|[b-df-hj-np-tv-xz]{5}|[a-z][,(\"]\w|\w\n\w.?\n")

_Line = tuple[int, int]


def find(text: str, keys: Keys) -> Iterator[Finding]:
    first_tab = text.find("\t")
    if first_tab < 0 or not _TELLTALE.search(text, first_tab):
        return
    lines = [match.span() for match in _TRAILING.finditer(text, first_tab - bool(first_tab))]
    # Whitespace that was added later, above or below, must not spoil the reading.
    starts = [index for index, (start, _) in enumerate(lines) if text[start] == "\t"]
    telling = next((index for index in starts if " \t" in text[slice(*lines[index])]), 0)
    near = [index for index in starts if index <= telling][-_MOST_STARTS:]
    unread: list[Finding] = []
    for first in dict.fromkeys([*starts[:1], *near]):
        sizes, used = _group_sizes(text, lines[first:])
        if reading := _read(sizes, text, used, keys):
            finding = reading.finding(listed(_with_added_lines(text, used)), whole=True)
            if reading.doubt == 0 and not (unread and len(reading.payload or "") < 6):
                yield finding
                return
            unread.append(finding)
    yield from unread[:1]


def _group_sizes(text: str, lines: list[_Line]) -> tuple[list[int], list[_Line]]:
    sizes: list[int] = []
    used: list[_Line] = []
    for start, end in lines:
        groups = [group.count(" ") for group in _GROUP.findall(text, start + (not used), end)]
        if max(groups, default=0) > 7 or 3 * len(sizes) > _MOST_BITS:
            break
        sizes += groups
        used.append((start, end))
    return sizes, used


def _with_added_lines(text: str, lines: list[_Line]) -> list[_Line]:
    """When the cover runs out, SNOW adds lines of nothing but whitespace."""
    spans = list(lines)
    end = len(text)
    while spans and end - spans[-1][1] <= 2 and not text[spans[-1][1] : end].strip("\r\n"):
        if text[spans[-1][0] - 1 : spans[-1][0]] not in ("\r", "\n"):
            break
        end = spans.pop()[0]
    return spans if end == len(text) else [*spans, (end, len(text))]


def _read(sizes: list[int], text: str, lines: list[_Line], keys: Keys) -> Reading | None:
    variety = len(set(sizes))
    if len(sizes) < 6 or variety < 3:
        return None
    # Indentation and empty columns never put a tab after spaces, and use few widths.
    interleaved = sum(text.count(" \t", start, end) for start, end in lines)
    after_words = sum(text[start - 1 : start] not in "\r\n" for start, _ in lines)
    if interleaved * 3 < len(sizes) and not (variety >= 5 and after_words * 2 > len(lines)):
        return None
    bits = "".join(_BITS[size] for size in sizes)
    reading = Reading(KIND, 0, 0, None, "Text hidden in trailing whitespace by SNOW.")
    if payload := _plain(bits):
        return replace(reading, payload=payload)
    if interleaved < 3 or variety < 5 or repeats("".join(map(str, sizes))):
        return None
    if keys.password is not None and len(bits) <= _MOST_DECRYPTED_BITS:
        decrypted = _decrypt(bits, keys.password_bytes)
        if payload := _plain(decrypted) or _expanded(decrypted, bits):
            description = "Text hidden in trailing whitespace by SNOW, read with the password."
            return replace(reading, payload=payload, description=description, details=ENCRYPTED)
    if len(sizes) < 12:
        return None
    if (payload := _expanded(bits, bits)) and not _UNSPEAKABLE.search(payload):
        description = (
            "Compressed text hidden in trailing whitespace by SNOW. "
            "If it reads as nonsense, it is also encrypted."
        )
        return replace(reading, payload=payload, description=description, doubt=1)
    description = f"{keys.locked} It has the form of SNOW, and may also be merely damaged."
    return replace(reading, description=description, doubt=2, details=ENCRYPTED)


def _plain(bits: str) -> str | None:
    whole = len(bits) // 8 * 8
    return message(to_bytes(bits[:whole], 2), tolerance=0.13) if len(bits) - whole < 3 else None


def _expanded(bits: str, written: str) -> str | None:
    """Any bits decompress to letters. Only the zeros that fill the last group can refute them."""
    data, rest = snow_codes.decompress(bits)
    fits = len(rest) < 3 and "1" not in written[len(written) - len(rest) :]
    return message(data, tolerance=0.13) if fits else None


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
