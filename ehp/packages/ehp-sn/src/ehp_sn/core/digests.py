"""SHA-256 digests of values, files and arrays."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import rfc8785

from ehp_sn.core.arrays import Array
from ehp_sn.errors import EhpError


def digest(value: Any) -> str:
    """SHA-256 of the canonical JSON (RFC 8785) of `value`."""
    try:
        return hashlib.sha256(rfc8785.dumps(value)).hexdigest()
    except rfc8785.CanonicalizationError as error:
        message = f"A value cannot be recorded: {error}. Use text, or numbers below 2**53."
        raise EhpError("invalid_value", message) from error


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def array_digest(array: Array) -> str:
    little = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return digest([little.dtype.str, list(array.shape), hashlib.sha256(little.data).hexdigest()])
