"""Digests, and the seeds derived from them."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import rfc8785
from numpy.typing import NDArray
from pydantic import Field

from ehp_sn.errors import EhpError

Array = NDArray[Any]
# Canonical JSON holds integers only up to 2**53.
Seed = Annotated[int, Field(ge=0, lt=2**53)]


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


def derive_seed(*parts: str | int) -> int:
    return int(digest(list(parts))[:15], 16)


def scramble(values: Array) -> Array:
    """SplitMix64's finaliser (Steele, Lea and Flood, 2014), on unsigned 64-bit integers."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def record_seeds(
    seed: int, protocol: str, split: str, indices: Array, attempt: int = 0, role: str = ""
) -> Array:
    """One seed for each record, which no other record, chunk size or record count affects."""
    base = np.uint64(derive_seed(seed, protocol, split, attempt, role))
    return scramble(base + indices.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
