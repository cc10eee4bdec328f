"""The ICE block cipher (Kwan, 1997), which only SNOW uses and no library offers."""

from collections.abc import Callable
from functools import cache

_MODULI = ((333, 313, 505, 369), (379, 375, 319, 391), (361, 445, 451, 397), (397, 425, 395, 505))
_OFFSETS = ((131, 133, 155, 205), (204, 167, 173, 65), (75, 46, 212, 51), (234, 203, 46, 4))
_PERMUTATION = (
    (1, 6, 11, 12, 18, 20, 25, 31),
    (2, 4, 9, 15, 17, 22, 27, 28),
    (3, 5, 8, 14, 16, 23, 26, 29),
    (0, 7, 10, 13, 19, 21, 24, 30),
)
_ROTATIONS = ((0, 1, 2, 3, 2, 1, 3, 0), (1, 3, 2, 0, 3, 1, 0, 2))


def _multiply(left: int, right: int, modulus: int) -> int:
    product = 0
    for bit in range(8):
        product ^= left * (right >> bit & 1)
        left = (left << 1) ^ (modulus if left & 128 else 0)
    return product


def _substitute(box: int, value: int) -> int:
    row = (value & 1) | (value >> 8 & 2)
    base = power = (value >> 1 & 255) ^ _OFFSETS[box][row]
    for _ in range(6):
        power = _multiply(power, base, _MODULI[box][row])
    return sum((power >> bit & 1) << place for bit, place in enumerate(_PERMUTATION[box]))


@cache
def _boxes() -> list[list[int]]:
    return [[_substitute(box, value) for value in range(1024)] for box in range(4)]


def _subkeys(words: list[int], rotation: int) -> list[int]:
    subkeys = [0, 0, 0]
    for step in range(60):
        word, part = (rotation + step) % 4, step // 4 % 3
        bit = words[word] & 1
        subkeys[part] = subkeys[part] << 1 | bit
        words[word] = words[word] >> 1 | (bit ^ 1) << 15
    return subkeys


def encryptor(key: bytes) -> Callable[[int], int]:
    """Encryption of 64-bit blocks. Each eight bytes of key add sixteen rounds."""
    opening: list[list[int]] = []
    closing: list[list[int]] = []
    for at in range(0, len(key), 8):
        words = [int.from_bytes(key[at + pair : at + pair + 2]) for pair in (6, 4, 2, 0)]
        opening += [_subkeys(words, rotation) for rotation in _ROTATIONS[0]]
        closing[:0] = [_subkeys(words, rotation) for rotation in _ROTATIONS[1]]
    first, second, third, fourth = _boxes()

    def encrypt(block: int) -> int:
        left, right = divmod(block, 2**32)
        for high_key, low_key, swap in opening + closing:
            high = (right >> 16 & 0x3FF) | ((right >> 14 | right << 18) & 0xFFC00)
            low = (right & 0x3FF) | (right << 2 & 0xFFC00)
            swapped = swap & (high ^ low)
            high, low = high ^ swapped ^ high_key, low ^ swapped ^ low_key
            mixed = first[high >> 10] | second[high & 1023] | third[low >> 10] | fourth[low & 1023]
            left, right = right, left ^ mixed
        return right << 32 | left

    return encrypt
