"""Settings and random numbers that substrates and tasks share."""

from typing import Annotated

import numpy as np
from pydantic import Field

from ehp_sn.core.arrays import Array
from ehp_sn.core.random import Seed, scramble
from ehp_sn.core.settings import Settings
from ehp_sn.errors import EhpError

Side = Annotated[int, Field(ge=1, le=128)]
Count = Annotated[int, Field(ge=0, le=10_000_000)]
Probability = Annotated[float, Field(ge=0, le=1)]
Budget = Annotated[int, Field(ge=1, le=1_000_000)]
# Substrates without splits of their own keep every record in this one.
ALL = "all"
# An imported maze's `source_split` is an index into these, or -1.
OWN_SPLITS = ("train", "validation", "test")


class SplitCounts(Settings):
    seed: Seed = 0
    train: Count = 1000
    validation: Count = 100
    test: Count = 100

    @property
    def counts(self) -> dict[str, int]:
        return {"train": self.train, "validation": self.validation, "test": self.test}


def random_words(seeds: Array, count: int) -> Array:
    """[seeds, count] 64-bit words: the SplitMix64 stream of each seed."""
    steps = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return scramble(seeds[:, None] + steps)


def uniforms(seeds: Array, count: int) -> Array:
    return (random_words(seeds, count) >> np.uint64(11)) * 2.0**-53


def pick(allowed: Array, draws: Array) -> Array:
    """For each row of weights, the column that a uniform draw selects."""
    cumulative = allowed.cumsum(1)
    return (cumulative > (draws * cumulative[:, -1])[:, None]).argmax(1)


def exhausted(what: str, budget: int, remedy: str) -> EhpError:
    message = f"Found no acceptable {what} in {budget} attempts. {remedy}, or raise attempt_budget."
    return EhpError("execution_failed", message)
