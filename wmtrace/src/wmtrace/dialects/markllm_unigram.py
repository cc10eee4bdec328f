"""MarkLLM's Unigram: one green list for every context."""

import hashlib
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.dialects.base import Bias, Share
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.green_list import GreenListKey
from wmtrace.dialects.families.markllm import MarkLlmKey
from wmtrace.dialects.families.vocabulary import DeviceName


class MarkLlmUnigram(MarkLlmKey, GreenListKey):
    dialect: ClassVar[str] = "markllm-unigram"

    gamma: Share = 0.5
    delta: Bias = 2.0
    # Accepted so that the engine's configuration can be pasted whole. No verdict uses them.
    algorithm_name: Literal["Unigram"] = "Unigram"
    z_threshold: float = 4.0
    device: DeviceName | None = None

    @property
    def context_length(self) -> int:
        return 0

    @property
    def green_share(self) -> float:
        return self.gamma

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(self.z_threshold, self.gamma)

    @property
    def green_bias(self) -> float:
        return self.delta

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
