"""WMTrace's own format. docs/characters.md specifies it, and stored texts depend on it."""

import hmac
import re
from collections.abc import Iterator
from zlib import crc32

from wmtrace.characters.codecs.base import HEXADECIMAL, Alphabet, Decoded, Secrets, to_bytes, utf8

KIND = "wmtrace-zero-width"
VERSION = 1
LARGEST_PAYLOAD = 64

# Transparent to cursive joining, and line-breaking treats them as letters.
SYMBOLS = "\u2061\u2062\u2063\u2064"
_ALPHABET = Alphabet(SYMBOLS)
_MAGIC = b"WM"
_HEADER_BYTES = 5
_TAG_BYTES = 12
_CHECKSUM_BYTES = 4
_KEYED, _BINARY = 1, 2


def _symbols(data: bytes) -> str:
    return "".join(SYMBOLS[byte >> shift & 3] for byte in data for shift in (6, 4, 2, 0))


_SIGNATURE = _symbols(_MAGIC)
_UNREAD = re.compile(f"{_SIGNATURE}[{SYMBOLS}]{{8,}}")


def write(payload: bytes, *, is_text: bool, secret: bytes | None) -> str:
    flags = (0 if secret is None else _KEYED) | (0 if is_text else _BINARY)
    frame = _MAGIC + bytes([VERSION, flags, len(payload)]) + payload
    if secret is not None:
        frame += _tag(secret, frame)
    return _symbols(frame + crc32(frame).to_bytes(_CHECKSUM_BYTES))


def is_marked(text: str) -> bool:
    return next(read(text, Secrets({}, None)), None) is not None


def read(run: str, secrets: Secrets) -> Iterator[Decoded]:
    start = -1
    while (start := run.find(_SIGNATURE, start + 1)) >= 0:
        header = _bytes_at(run, start, _HEADER_BYTES)
        if header is None or header[2] != VERSION:
            continue
        flags, body = header[3], _HEADER_BYTES + header[4]
        size = body + (_TAG_BYTES if flags & _KEYED else 0) + _CHECKSUM_BYTES
        frame = _bytes_at(run, start, size)
        if frame and crc32(frame[:-_CHECKSUM_BYTES]) == int.from_bytes(frame[-_CHECKSUM_BYTES:]):
            yield _decoded(start, start + 4 * size, frame[:body], frame[body:-4], secrets)


def read_damaged(run: str, _: Secrets) -> Iterator[Decoded]:
    """Claims a broken mark, which another decoder could otherwise misread as a payload."""
    if match := _UNREAD.search(run):
        description = "A WMTrace mark that is damaged, cut short or from a later release."
        yield Decoded(KIND, *match.span(), None, description)


def _bytes_at(run: str, start: int, size: int) -> bytes | None:
    digits = _ALPHABET.digits(run[start : start + 4 * size])
    return to_bytes(digits, 4) if len(digits) == 4 * size else None


def _tag(secret: bytes, body: bytes) -> bytes:
    return hmac.digest(secret, b"wmtrace zero-width\0" + body, "sha256")[:_TAG_BYTES]


def _decoded(start: int, end: int, body: bytes, tag: bytes, secrets: Secrets) -> Decoded:
    data = body[_HEADER_BYTES:]
    text = None if body[3] & _BINARY else utf8(data)
    details = HEXADECIMAL if text is None else ()
    signers = (
        name for name, key in secrets.keys.items() if hmac.compare_digest(_tag(key, body), tag)
    )
    if not tag:
        status = "made without a key, so anyone could have made it"
    elif (key_id := next(signers, None)) is not None:
        status, details = "authenticated by its key", (*details, ("key_id", key_id))
    elif secrets.keys:
        status = "NOT authenticated: it was made with another key, or forged"
    else:
        status = "not authenticated: give the keyring that holds its key"
    payload = data.hex() if text is None else text
    return Decoded(KIND, start, end, payload, f"A WMTrace mark, {status}.", details=details)
