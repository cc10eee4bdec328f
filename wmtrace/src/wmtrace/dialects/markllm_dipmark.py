"""MarkLLM's DiPmark (Wu et al., 2024): probability moves to the end of a keyed permutation."""

import hashlib
import math
from functools import cached_property
from random import Random
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from wmtrace.core.arrays import MASK32, Bools, Ints, Unsigned
from wmtrace.dialects.base import Integer, Logits, Share, Width
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.sampling import context_has_occurred
from wmtrace.dialects.families.vocabulary import ModelVocabularyKey
from wmtrace.stats.repeats import find_repeats


class MarkLlmDipmark(PermutedGreenListKey, ModelVocabularyKey):
    dialect: ClassVar[str] = "markllm-dipmark"

    algorithm_name: Literal["DIP"] = "DIP"
    key: Integer = 42
    gamma: Share = 0.5
    """Unlike other engines' gamma, this is the share of red tokens."""
    alpha: Annotated[float, Field(gt=0, le=0.5)] = 0.45
    """The probability that is moved. It is not a significance level."""
    prefix_length: Width = 5
    z_threshold: float = 1.513
    ignore_history_generation: bool = False
    ignore_history_detection: bool = False

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"key": random.getrandbits(63)}

    @property
    def published(self) -> bool:
        return self.key == 42

    @property
    def context_length(self) -> int:
        return self.prefix_length

    @property
    def green_share(self) -> float:
        return 1 - self.gamma

    @property
    def green_is_last(self) -> bool:
        return True

    @property
    def green_bias(self) -> float:
        """The bias that would leave red tokens as little probability, where many are likely."""
        red = max(self.gamma - self.alpha, 0) + max(self.gamma - 1 + self.alpha, 0)
        red = max(red, 1e-3)  # At gamma <= alpha none is left, which no finite bias achieves.
        return math.log((1 - red) / red * self.gamma / self.green_share)

    @cached_property
    def green_count(self) -> int:
        """The engine compares each position's quantile with gamma in float32."""
        quantiles = np.arange(1, self.vocabulary + 1, dtype=np.float32) / self.vocabulary
        return min(int(np.count_nonzero(quantiles >= self.gamma)), self.vocabulary - 1)

    @property
    def engine_rule(self) -> EngineRule:
        """The engine's z is not divided by the deviation of one token."""
        deviation = math.sqrt(self.gamma * self.green_share)
        return z_above(self.z_threshold / deviation, self.green_share)

    def seeds(self, windows: Ints) -> Unsigned:
        contexts = np.ascontiguousarray(windows[:, :-1], dtype="<i8")
        digests = (hashlib.sha256(row.tobytes() + self._secret).digest() for row in contexts)
        return np.array([int.from_bytes(each, "big") % MASK32 for each in digests], dtype=np.uint64)

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        return (find_repeats(seeds).previous() < 0) | self.ignore_history_detection

    def mark_after_context(self, history: Ints, logits: Logits) -> None:
        if not self.ignore_history_generation and context_has_occurred(history, self.prefix_length):
            return
        seed = self.next_seed(history)
        order = self.generator.permutation(seed, self.vocabulary, self.vocabulary)
        order = order[order < len(logits)]
        reached = np.exp(logits[order] - logits.max(), dtype=np.float64).cumsum()
        reached /= reached[-1]
        kept = np.maximum(reached - self.alpha, 0) + np.maximum(reached - (1 - self.alpha), 0)
        with np.errstate(divide="ignore"):
            logits[order] = np.log(np.diff(kept, prepend=0))

    @cached_property
    def _secret(self) -> bytes:
        return Random(self.key).getrandbits(1024).to_bytes(128, "big")
