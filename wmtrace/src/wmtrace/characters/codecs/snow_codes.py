"""SNOW's fixed Huffman code, as measured from the program's output for each byte."""

from functools import cache

# The bytes in the order of their codes, and each code's length as a letter, with a for 1.
_BYTES = bytes.fromhex(
    "736e3045296239607e265c4046344c33277769640921372a316b50593c1d1e1f7f808182838485868788898a"
    "8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6"
    "b71bb8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1"
    "e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff00010203040506070b0d0e0f1011"
    "12131415161718191a1c0c7d5a41616f4976676c797068742e533f3d7c5d4e7a3844527b515b566a662c5478"
    "47584a4f57255e084b43223236484d0a6d3a2f3e242b5542352d285f713b236572637520"
)
_LENGTHS = (
    "ddghhfikmmljiiiihfdegjjihgijkttttuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu"
    "uouuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu"
    "uuuuuuuuuupmlhddggfeffedfhjkllijjiimmlkjfghhjkkijmmlkiiijjiffiiklljjjhikkkkdeffc"
)
_LONGEST = 21


@cache
def _codes() -> dict[str, int]:
    codes: dict[str, int] = {}
    used = 0
    for byte, letter in zip(_BYTES, _LENGTHS, strict=True):
        length = ord(letter) - ord("a") + 1
        codes[f"{used:0{_LONGEST}b}"[:length]] = byte
        used += 1 << (_LONGEST - length)
    return codes


def decompress(bits: str) -> tuple[bytes, str]:
    """The bytes, and the bits left over."""
    codes, data, code = _codes(), bytearray(), ""
    for bit in bits:
        code += bit
        if code in codes:
            data.append(codes[code])
            code = ""
    return bytes(data), code
