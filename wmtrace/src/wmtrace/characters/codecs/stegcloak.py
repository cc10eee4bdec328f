"""StegCloak: compressed, optionally encrypted, then written in base 4 with two abbreviations."""

import hashlib
import hmac
from collections.abc import Iterator
from itertools import combinations

from wmtrace.characters.codecs.base import (
    ENCRYPTED,
    Alphabet,
    Decoded,
    Penalty,
    Secrets,
    Tolerance,
    message,
    to_bytes,
)
from wmtrace.characters.structure import is_structured

KIND = "stegcloak"
_ALPHABET = Alphabet("\u200c\u200d\u2061\u2062\u2063\u2064")
_PAIRS = list(combinations("0123", 2))
_SALT_BYTES = 8
_MAC_BYTES = {"0": 32, "1": 0}
_PLAIN = "2"
_UNREAD_PENALTY = Penalty.UNREAD + 1  # Its alphabet is wide, so it fits more runs by chance.
_INVERTED = bytes(range(255, -1, -1))


def read(run: str, secrets: Secrets) -> Iterator[Decoded]:
    for start, end, digits in _ALPHABET.stretches(run, 4):
        first, second = _PAIRS[int(digits[0])]
        body = digits[1:]
        # The encoder leaves no pair unabbreviated.
        if first * 2 in body or second * 2 in body:
            continue
        body = body.replace("4", first * 2).replace("5", second * 2)
        if len(body) % 4 != 1:
            continue
        mode, data = body[0], to_bytes(body[1:], 4)
        if mode == _PLAIN:
            if len(data) >= 2 and (text := _unpack(data)):
                yield Decoded(KIND, start, end, text, "Text hidden by StegCloak.")
        elif mode in _MAC_BYTES and len(data) > _SALT_BYTES + _MAC_BYTES[mode]:
            if text := _open(data, _MAC_BYTES[mode], secrets):
                description = "Text hidden by StegCloak, opened with the password."
                yield Decoded(KIND, start, end, text, description, details=ENCRYPTED)
            elif is_structured(digits) and len(set(digits)) >= 5:
                description = f"{secrets.locked} It has the form of StegCloak."
                yield Decoded(KIND, start, end, None, description, _UNREAD_PENALTY, ENCRYPTED)


def _open(data: bytes, mac_bytes: int, secrets: Secrets) -> str | None:
    if secrets.password is None:
        return None
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    salt, rest = data[:_SALT_BYTES], data[_SALT_BYTES:]
    material = hashlib.pbkdf2_hmac("sha512", secrets.password_bytes, salt, 10_000, 48)
    nonce, key = material[:16], material[16:]
    plain = Cipher(algorithms.AES(key), modes.CTR(nonce)).decryptor().update(rest[mac_bytes:])
    if mac_bytes and not hmac.compare_digest(hmac.digest(key, plain, "sha256"), rest[:mac_bytes]):
        return None
    return _unpack(plain)


def _unpack(data: bytes) -> str | None:
    """Invert the bits and undo LZ-UTF8."""
    data = data.translate(_INVERTED)
    text = bytearray()
    at = 0
    while at < len(data):
        lead = data[at]
        if lead < 0xC0 or at + 1 == len(data) or data[at + 1] >= 0x80:
            text.append(lead)
            at += 1
            continue
        width = 1 if lead < 0xE0 else 2
        distance = int.from_bytes(data[at + 1 : at + 1 + width])
        if not 0 < distance <= len(text):
            return None
        for _ in range(lead & 31):
            text.append(text[-distance])
        at += 1 + width
    return message(bytes(text), Tolerance.CLEAR_FRAMING)
