"""Writes that a crash or a full disk cannot leave half done."""

import json
import os
import secrets
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ehp_sn.errors import EhpError


@contextmanager
def writing(destination: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        message = (
            f"Could not write {destination}: {error.strerror or error}. Nothing stored was "
            "changed. Free some space or choose another folder, then run the command again."
        )
        raise EhpError("commit_failed", message) from error


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.write_bytes(content)
            flush(temporary)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def json_bytes(value: Any) -> bytes:
    return json.dumps(value, indent=1, allow_nan=False).encode() + b"\n"
