"""Seeds for records and updates, derived so that none depends on any other."""

from typing import Annotated

import numpy as np
from pydantic import Field

from ehp_sn.core.arrays import Array
from ehp_sn.core.digests import digest

# Canonical JSON holds integers only up to 2**53.
Seed = Annotated[int, Field(ge=0, lt=2**53)]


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
