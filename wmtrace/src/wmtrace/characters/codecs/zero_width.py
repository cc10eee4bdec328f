"""WMTrace's own format. docs/leaks.md specifies it, and stored texts depend on it."""

import hmac
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from wmtrace.characters.codecs.base import (
    ENCRYPTED,
    HEXADECIMAL,
    Alphabet,
    Decoded,
    Secrets,
    to_bytes,
    utf8,
)

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

KIND = "wmtrace-zero-width"
LARGEST_PAYLOAD = 64

# Transparent to cursive joining, and line-breaking treats them as letters.
SYMBOLS = "\u2061\u2062\u2063\u2064"
_ALPHABET = Alphabet(SYMBOLS)
_MAGIC = b"WM"
_OPEN_VERSION, _SEALED_VERSION = 1, 2
_HEADER_BYTES = 5
_TAG_BYTES = 12
_CHECKSUM_BYTES = 4
_PADDING_BYTES = 16
_KEYED, _BINARY, _RECIPIENT = 1, 2, 4
_LONGEST_BREAK = 40  # A line end, with the indentation and quoting that follow it.


class Contents(NamedTuple):
    payload: bytes
    is_binary: bool
    is_recipient: bool = False

    @property
    def flags(self) -> int:
        return _BINARY * self.is_binary | _RECIPIENT * self.is_recipient


def _symbols(data: bytes) -> str:
    return "".join(SYMBOLS[byte >> shift & 3] for byte in data for shift in (6, 4, 2, 0))


_SIGNATURE = _symbols(_MAGIC)
_UNREAD = re.compile(f"{_SIGNATURE}[{SYMBOLS}]{{8,}}")
_SYMBOL = re.compile(f"[{SYMBOLS}]")
_BROKEN = re.compile(
    f"(?<![{SYMBOLS}])[{SYMBOLS}]++(?:[^{SYMBOLS}]{{1,{_LONGEST_BREAK}}}+[{SYMBOLS}]++)++"
)


def write_open(contents: Contents) -> str:
    header = _MAGIC + bytes([_OPEN_VERSION, contents.flags, len(contents.payload)])
    return _framed(header + contents.payload)


def write_sealed(contents: Contents, secret: bytes, padded_to: int = 0) -> str:
    size = len(contents.payload)
    room = -(-(1 + max(size, padded_to)) // _PADDING_BYTES) * _PADDING_BYTES
    opening = _MAGIC + bytes([_SEALED_VERSION, _KEYED | contents.flags])
    plain = (bytes([size]) + contents.payload).ljust(room, b"\0")
    sealed = _cipher(secret).encrypt(plain, [opening])
    return _framed(opening + bytes([len(sealed)]) + sealed)


def _framed(frame: bytes) -> str:
    return _symbols(frame + crc32(frame).to_bytes(_CHECKSUM_BYTES))


def _cipher(secret: bytes) -> "AESSIV":
    """SIV needs no nonce, so marking is repeatable."""
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    return AESSIV(hmac.digest(secret, b"wmtrace zero-width 2", "sha512"))


def is_marked(text: str) -> bool:
    nobody = Secrets({}, None)
    return any(read(text, nobody)) or any(read_broken(text, nobody))


def read(run: str, secrets: Secrets) -> Iterator[Decoded]:
    start = -1
    while (start := run.find(_SIGNATURE, start + 1)) >= 0:
        header = _bytes_at(run, start, _HEADER_BYTES)
        if header is None or header[2] not in (_OPEN_VERSION, _SEALED_VERSION):
            continue
        has_tag = header[2] == _OPEN_VERSION and header[3] & _KEYED
        size = _HEADER_BYTES + header[4] + (_TAG_BYTES if has_tag else 0) + _CHECKSUM_BYTES
        frame = _bytes_at(run, start, size)
        if frame and crc32(frame[:-_CHECKSUM_BYTES]) == int.from_bytes(frame[-_CHECKSUM_BYTES:]):
            yield _decoded(start, start + 4 * size, frame[:-_CHECKSUM_BYTES], secrets)


def read_broken(text: str, secrets: Secrets) -> Iterator[tuple[Decoded, int, int]]:
    """Marks that wrapping or quoting has split, each with its start and end in `text`."""
    for match in _BROKEN.finditer(text):
        if _SIGNATURE in (symbols := "".join(_SYMBOL.findall(match[0]))):
            positions = [each.start() for each in _SYMBOL.finditer(text, *match.span())]
            for decoded in read(symbols, secrets):
                start, end = positions[decoded.start], positions[decoded.end - 1] + 1
                if end - start > decoded.end - decoded.start:
                    yield decoded, start, end


def without_symbols(text: str) -> str:
    return _SYMBOL.sub("", text)


def read_damaged(run: str, _: Secrets) -> Iterator[Decoded]:
    """Claims a broken mark, which another decoder could otherwise misread as a payload."""
    if match := _UNREAD.search(run):
        description = "A WMTrace mark that is damaged, cut short or from a later release."
        yield Decoded(KIND, *match.span(), None, description)


def _bytes_at(run: str, start: int, size: int) -> bytes | None:
    digits = _ALPHABET.digits(run[start : start + 4 * size])
    return to_bytes(digits, 4) if len(digits) == 4 * size else None


def _opened(frame: bytes, secret: bytes) -> bytes | None:
    """The payload, if `secret` made the frame."""
    from cryptography.exceptions import InvalidTag

    if frame[2] == _OPEN_VERSION:
        body, tag = frame[:-_TAG_BYTES], frame[-_TAG_BYTES:]
        expected = hmac.digest(secret, b"wmtrace zero-width\0" + body, "sha256")[:_TAG_BYTES]
        return body[_HEADER_BYTES:] if hmac.compare_digest(expected, tag) else None
    try:
        plain = _cipher(secret).decrypt(frame[_HEADER_BYTES:], [frame[: _HEADER_BYTES - 1]])
    except (InvalidTag, ValueError):
        return None
    return plain[1 : 1 + plain[0]]


def _decoded(start: int, end: int, frame: bytes, secrets: Secrets) -> Decoded:
    flags = frame[3]
    is_sealed = frame[2] == _SEALED_VERSION
    data = None if is_sealed else frame[_HEADER_BYTES : _HEADER_BYTES + frame[4]]
    details = ENCRYPTED if is_sealed else ()
    key_id = None
    for name, secret in secrets.keys.items() if flags & _KEYED else ():
        if (payload := _opened(frame, secret)) is not None:
            key_id, data = name, payload
            details += (("key_id", name),)
            break
    if not flags & _KEYED:
        status = "made without a key, so anyone could have made it"
    elif key_id is not None:
        status = "authenticated by its key"
    elif secrets.keys:
        status = "NOT authenticated: it was made with another key, or forged"
    else:
        status = "not authenticated: give the keyring that holds its key"
    text = None if data is None or flags & _BINARY else utf8(data)
    if data is not None and text is None:
        text = data.hex()
        details += HEXADECIMAL
    if key_id is not None and flags & _RECIPIENT:
        details += (("recipient", text),)
    return Decoded(KIND, start, end, text, f"A WMTrace mark, {status}.", details=details)
