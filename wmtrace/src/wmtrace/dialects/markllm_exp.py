"""MarkLLM's EXP: Gumbel sampling on torch's `rand(vocabulary)`."""

from typing import ClassVar, Literal

import numpy as np

from wmtrace.core.arrays import MASK32, Floats, Ints, Unsigned
from wmtrace.dialects.base import Width
from wmtrace.dialects.families.devices import AnyDeviceKey
from wmtrace.dialects.families.engine_rules import EngineRule, gamma_p_below
from wmtrace.dialects.families.gumbel import GumbelKey
from wmtrace.dialects.families.hash_key import HashKey
from wmtrace.stats.nulls import Exponentials


class MarkLlmExp(HashKey, GumbelKey, AnyDeviceKey):
    dialect: ClassVar[str] = "markllm-exp"

    prefix_length: Width = 4
    # Accepted so that the engine's configuration can be pasted whole. No verdict uses them.
    algorithm_name: Literal["EXP"] = "EXP"
    threshold: float = 1e-4
    sequence_length: int = 200

    @property
    def context_length(self) -> int:
        return self.prefix_length

    @property
    def null(self) -> Exponentials:
        return Exponentials()

    @property
    def engine_rule(self) -> EngineRule:
        return gamma_p_below(self.threshold)

    def seeds(self, windows: Ints) -> Unsigned:
        return self.product_seeds(windows) & MASK32  # It draws on the CPU wherever the model runs.

    def scores(self, windows: Ints, seeds: Unsigned) -> Floats:
        from wmtrace.prng.mt19937 import words_at

        uniforms = (words_at(seeds, np.array(windows[:, -1])) % 2**24).astype(np.float32) / 2**24
        # The engine divides in float32 before it takes the logarithm.
        return np.log((1 / (1 - uniforms)).astype(np.float64))
