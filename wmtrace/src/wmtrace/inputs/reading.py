"""Files and streams to text."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import webencodings  # pyrefly: ignore[untyped-import]

from wmtrace.core.errors import InputError
from wmtrace.core.secrecy import is_keyring

MAX_INPUT_BYTES = 256 * 2**20
# A few words tell a detector little. They are then read as a browser would read them.
_LEAST_CONFIDENCE = 0.04


class NotTextError(InputError):
    """The input cannot be read as text. It may still hold some."""


class NothingToTestError(NotTextError):
    """The input is empty, or a keyring. That is no fault in a file found in a folder."""


@dataclass(frozen=True)
class DecodedText:
    text: str
    encoding: str


def read_input(source: str) -> bytes:
    """The bytes of a command's input, where "-" is standard input."""
    if source == "-":
        return _read_all(sys.stdin.buffer, MAX_INPUT_BYTES)
    return read_bytes(source)


def require_content(data: bytes) -> bytes:
    if not data:
        raise NothingToTestError("the input is empty. Supply some text.")
    return data


def refuse_keyring(text: str) -> str:
    if is_keyring(text):
        raise NothingToTestError("this is a keyring, whose secrets are never shown. Use --keyring.")
    return text


def read_text(path: str | os.PathLike[str], *, max_bytes: int = MAX_INPUT_BYTES) -> str:
    """The text of a file, whatever its encoding, with its line ends as they are."""
    return decode(read_bytes(path, max_bytes=max_bytes)).text


def read_bytes(path: str | os.PathLike[str], *, max_bytes: int = MAX_INPUT_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            check_size(os.fstat(stream.fileno()).st_size, max_bytes)
            return _read_all(stream, max_bytes)
    except FileNotFoundError:
        raise InputError("there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError("this is a folder. Name the files in it.") from None
    except OSError as error:
        raise InputError(
            f"the file cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None


def decode(data: bytes, *, declared: str | None = None) -> DecodedText:
    """Text without its byte-order mark. `declared` is a container's label for the encoding."""
    # As in browsers, the label iso-8859-1 means Windows-1252.
    labelled = webencodings.lookup(declared or "")
    # A detector would call UTF-8 with control characters binary, and costs 80 ms to import.
    for encoding in (labelled.codec_info.name, "utf-8") if labelled else ("utf-8",):
        with suppress(UnicodeError, LookupError):
            if "\0" not in (text := data.decode(encoding)):
                return DecodedText(text.removeprefix("\ufeff"), encoding)
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(data, encoding_era=era, prefer_superset=True)
    is_unsure = guess["encoding"] and guess["confidence"] < _LEAST_CONFIDENCE
    encoding = "cp1252" if is_unsure else guess["encoding"]
    if encoding is None or "\0" in (text := data.decode(encoding, "replace")):
        raise NotTextError("this is binary data, not text. Save it as UTF-8 text and try again.")
    return DecodedText(text, encoding.lower())


def check_size(size: int, max_bytes: int = MAX_INPUT_BYTES) -> None:
    if size > max_bytes:
        raise InputError(
            f"the input is larger than the limit of {max_bytes / 2**20:g} MiB. Split it into parts."
        )


def _read_all(stream: BinaryIO, max_bytes: int) -> bytes:
    data = stream.read(max_bytes + 1)
    check_size(len(data), max_bytes)
    return data
