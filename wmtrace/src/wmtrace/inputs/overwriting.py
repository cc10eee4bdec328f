"""The one rule for what an output may replace."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wmtrace.core.errors import InputError
from wmtrace.core.secrecy import MAX_KEYRING_BYTES, is_keyring
from wmtrace.inputs.reading import read_text


class OutputKind(NamedTuple):
    """A kind of file that replaces only an earlier one of its kind."""

    name: str
    recognises: Callable[[Path], bool]


def check_output(
    path: Path, inputs: Iterable[str | os.PathLike[str]] = (), kind: OutputKind | None = None
) -> None:
    """Call before the work. Among `inputs`, "-" is standard input."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
    if not path.is_file():
        return
    if any(is_same_file(path, source) for source in inputs):
        problem = "is an input"
    elif _is_keyring_file(path):
        problem = "is a keyring"
    elif kind and path.stat().st_size and not kind.recognises(path):
        problem = f"is not a WMTrace {kind.name}"
    else:
        return
    raise InputError(f"{path} {problem}, and the output would replace it. Choose another name.")


def is_same_file(path: Path, source: str | os.PathLike[str]) -> bool:
    with suppress(OSError):
        other = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.samestat(path.stat(), other)
    return False


def _is_keyring_file(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} exists and cannot be read, so it is kept. Choose another name.")
    with suppress(InputError):
        return is_keyring(read_text(path, max_bytes=MAX_KEYRING_BYTES))
    return False
