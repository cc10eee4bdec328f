"""MarkLLM's EWD and SWEET: one green list, which their own detectors weigh by entropy."""

from typing import ClassVar, Literal

import numpy as np

from wmtrace.core.arrays import Ints, Unsigned
from wmtrace.dialects.base import Bias, Logits, Width
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.hash_key import GammaDeltaKey


class MarkLlmEwd(GammaDeltaKey, PermutedGreenListKey):
    dialect: ClassVar[str] = "markllm-ewd"
    ignored_fields: ClassVar[frozenset[str]] = frozenset(("z_threshold",))

    algorithm_name: Literal["EWD"] = "EWD"
    prefix_length: Width = 1

    @property
    def context_length(self) -> int:
        return self.prefix_length

    def seeds(self, windows: Ints) -> Unsigned:
        return self.effective(self.product_seeds(windows))


class MarkLlmSweet(MarkLlmEwd):
    dialect: ClassVar[str] = "markllm-sweet"

    algorithm_name: Literal["SWEET"] = "SWEET"  # pyrefly: ignore[bad-override]
    entropy_threshold: Bias = 0.9

    def mark_after_context(self, history: Ints, logits: Logits) -> None:
        """Marks only a step whose entropy, in nats, is above the threshold."""
        shifted = logits[np.isfinite(logits)] - logits.max()
        weights = np.exp(shifted)
        entropy = np.log(weights.sum()) - weights @ shifted / weights.sum()
        if entropy > self.entropy_threshold:
            super().mark_after_context(history, logits)
