"""MarkLLM's Unigram: one green list for every context."""

import hashlib
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.dialects.families.devices import AnyDeviceKey
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.hash_key import GammaDeltaKey


class MarkLlmUnigram(GammaDeltaKey, AnyDeviceKey):
    dialect: ClassVar[str] = "markllm-unigram"

    # Accepted so that the engine's configuration can be pasted whole. No verdict uses them.
    algorithm_name: Literal["Unigram"] = "Unigram"
    z_threshold: float = 4.0

    @property
    def context_length(self) -> int:
        return 0

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(self.z_threshold, self.gamma)

    def seeds(self, windows: Ints) -> Unsigned:
        return np.zeros(len(windows), dtype=np.uint64)

    def scores(self, windows: Ints, seeds: Unsigned) -> Bools:
        return self._green[windows[:, -1]]

    def green_list(self, seed: int) -> Ints:
        return self._green.nonzero()[0]

    @cached_property
    def _green(self) -> Bools:
        digest = hashlib.sha256(self.hash_key.to_bytes(8, "little", signed=True)).digest()
        green = np.arange(self.vocabulary) < self.green_count
        np.random.default_rng(int.from_bytes(digest[:4], "little")).shuffle(green)
        return green
