"""MarkLLM's KGW: green lists seeded through a keyed permutation of the vocabulary."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from wmtrace.core.arrays import Ints, Unsigned
from wmtrace.dialects.base import ONE_TOKEN_INFLATION, Bias, Share, Width
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.markllm import MarkLlmKey
from wmtrace.prng.devices import open_device


class MarkLlmKgw(MarkLlmKey, PermutedGreenListKey):
    dialect: ClassVar[str] = "markllm-kgw"

    gamma: Share = 0.5
    delta: Bias = 2.0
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
    def green_share(self) -> float:
        return self.gamma

    @property
    def key_inflation(self) -> float:
        return ONE_TOKEN_INFLATION if self.f_scheme in ("skip", "min") else super().key_inflation

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(self.z_threshold, self.gamma)

    @property
    def green_bias(self) -> float:
        return self.delta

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
        return open_device(self.device).permutation(self.hash_key, self.vocabulary, self.vocabulary)
