"""The lines of a table's file, which may be far larger than memory."""

import codecs
import gzip
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from wmtrace.core.errors import InputError
from wmtrace.inputs.reading import NotTextError, decode

MAX_ROW_CHARACTERS = 64 * 2**20

_SAMPLE_LINES = 1000
_SAMPLE_BYTES_A_LINE = 2**20
_BYTE_ORDER_MARKS = {
    "utf-8-sig": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def read_lines(path: Path) -> Iterator[str]:
    """All in one encoding. Bytes that do not fit it are kept for `is_undecodable` to find."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        encoding = _encoding(stream)
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
        while line := text.readline(MAX_ROW_CHARACTERS):
            if len(line) == MAX_ROW_CHARACTERS:
                raise InputError(f"a line is over {MAX_ROW_CHARACTERS:,} characters. Split it.")
            yield line


def is_undecodable(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _encoding(stream: io.BufferedIOBase) -> str:
    """Most lines beyond ASCII decide, so that a damaged one cannot garble the others."""
    opening = stream.read(4)
    for encoding, marks in _BYTE_ORDER_MARKS.items():
        if opening.startswith(marks):
            return encoding
    stream.seek(0)
    lines = iter(partial(stream.readline, _SAMPLE_BYTES_A_LINE), b"")
    utf8_lines = 0
    other_lines: list[bytes] = []
    for line in islice((line for line in lines if not line.isascii()), _SAMPLE_LINES):
        # A long line is cut, perhaps inside a character.
        ends = slice(3, -3) if len(line) == _SAMPLE_BYTES_A_LINE else slice(None)
        if is_undecodable(line.decode(errors="surrogateescape")[ends]):
            other_lines.append(line)
        else:
            utf8_lines += 1
    if len(other_lines) <= utf8_lines:
        return "utf-8"
    try:
        return decode(b"".join(other_lines)).encoding
    except NotTextError:  # Unlike a picture, a table is never passed over as holding no text.
        raise InputError(
            "the table is binary, or its encoding unknown. Save it as UTF-8."
        ) from None
