"""TensorRT-LLM's Gumbel watermark, as its unreleased `tensorrt_llm.watermark` has it."""

from random import Random
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from wmtrace.core.arrays import MASK32, Bools, Floats, Ints, Unsigned
from wmtrace.dialects.base import Integer, Width
from wmtrace.dialects.families.engine_rules import EngineRule, gamma_p_below
from wmtrace.dialects.families.gumbel import GumbelKey
from wmtrace.prng.hashes import philox, splitmix
from wmtrace.stats.nulls import Exponentials
from wmtrace.stats.repeats import find_repeats

_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class TensorRtLlmGumbel(GumbelKey):
    dialect: ClassVar[str] = "tensorrt-llm-gumbel"
    ignored_fields: ClassVar[frozenset[str]] = frozenset(
        ("allow_request_opt_out", "allow_target_only_watermarking")
    )

    algorithm: Literal["gumbel"] = "gumbel"
    prf: Literal["philox"] = "philox"
    key: Annotated[Integer, Field(ge=0, lt=2**64)]
    context_width: Width = 4
    deduplicate_contexts: Literal["none", "single_turn", "all"] = "single_turn"
    deduplicate_contexts_max_history: Annotated[Integer, Field(ge=1, lt=2**63)] = 8192

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"key": random.getrandbits(63)}

    @property
    def published(self) -> bool:
        return self.key in (42, 123456789)

    @property
    def context_length(self) -> int:
        return self.context_width

    @property
    def null(self) -> Exponentials:
        return Exponentials()

    @property
    def engine_rule(self) -> EngineRule:
        return gamma_p_below(0.001)

    def seeds(self, windows: Ints) -> Unsigned:
        seeds = np.full(len(windows), self.key, dtype=np.uint64)
        for tokens in windows.view(np.uint64).T[:-1]:
            seeds = splitmix((seeds ^ tokens) + _GOLDEN_RATIO)
        return seeds

    def scores(self, windows: Ints, seeds: Unsigned) -> Floats:
        zeros = np.zeros_like(seeds)
        counter = windows[:, -1].view(np.uint64), zeros, zeros, zeros
        word = philox(counter, seeds & MASK32, seeds >> 32)[0]
        return -np.log1p((word >> 8 | 1) / -(2**24))

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        previous = find_repeats(seeds).previous()
        history = self.deduplicate_contexts_max_history * (self.deduplicate_contexts != "none")
        return (previous < 0) | (np.arange(len(seeds)) - previous > history)
