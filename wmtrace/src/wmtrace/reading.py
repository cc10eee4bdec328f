"""Files and streams to text."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from wmtrace.core.errors import InputError

MAX_INPUT_BYTES = 256 * 2**20


def read_source(source: str) -> str:
    """The text of a command's input, where "-" is standard input."""
    text = read_stream(sys.stdin.buffer) if source == "-" else read_text(source)
    if not text:
        raise InputError("the input is empty. Supply some text.")
    return text


def read_text(path: str | os.PathLike[str], *, max_bytes: int = MAX_INPUT_BYTES) -> str:
    """The text of a file, whatever its encoding, with its line ends as they are."""
    try:
        with Path(path).open("rb") as stream:
            _check_size(os.fstat(stream.fileno()).st_size, max_bytes)
            return read_stream(stream, max_bytes=max_bytes)
    except FileNotFoundError:
        raise InputError("there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError("this is a folder. Name the files in it.") from None
    except OSError as error:
        raise InputError(
            f"the file cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None


def read_stream(stream: BinaryIO, *, max_bytes: int = MAX_INPUT_BYTES) -> str:
    data = stream.read(max_bytes + 1)
    _check_size(len(data), max_bytes)
    # UTF-8 goes before any guess: guessers mistake text that is full of invisible characters.
    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError("this is binary data, not text. Save it as UTF-8 text and try again.")
    return text


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(
            f"the input is larger than the limit of {max_bytes / 2**20:g} MiB. Split it into parts."
        )
