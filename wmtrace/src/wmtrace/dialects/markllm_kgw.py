"""MarkLLM's KGW: green lists seeded through a keyed permutation of the vocabulary."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from wmtrace.core.arrays import Ints, Unsigned
from wmtrace.dialects.base import ONE_TOKEN_INFLATION, Inflation, Width
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.hash_key import GammaDeltaKey


class MarkLlmKgw(GammaDeltaKey, PermutedGreenListKey):
    dialect: ClassVar[str] = "markllm-kgw"

    prefix_length: Width = 1
    f_scheme: Literal["time", "additive", "skip", "min"] = "time"
    window_scheme: Literal["left", "self"] = "left"
    # Accepted so that the engine's configuration can be pasted whole. No verdict uses them.
    algorithm_name: Literal["KGW"] = "KGW"
    z_threshold: float = 4.0

    @property
    def context_length(self) -> int:
        return self.prefix_length

    @property
    def inflation(self) -> Inflation:
        return ONE_TOKEN_INFLATION if self.f_scheme in ("skip", "min") else super().inflation

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(self.z_threshold, self.gamma)

    @property
    def seed_includes_token(self) -> bool:
        return self.window_scheme == "self"

    def seeds(self, windows: Ints) -> Unsigned:
        if self.seed_includes_token:
            factor = self._permutation[windows[:, -1]]
        else:
            factor = self.hash_key % self.vocabulary
        return (self._context_hash(windows) * factor % self.vocabulary).view(np.uint64)

    def _context_hash(self, windows: Ints) -> Ints:
        match self.f_scheme:
            case "time":
                return self._permutation[self.context_product(windows)]
            case "additive":
                return self._permutation[windows[:, :-1].sum(axis=1) % self.vocabulary]
            case "skip":
                return self._permutation[windows[:, 0]]
            case "min":
                return self._permutation[windows[:, :-1]].min(axis=1)

    @cached_property
    def _permutation(self) -> Ints:
        return self.generator.permutation(self.hash_key, self.vocabulary, self.vocabulary)
