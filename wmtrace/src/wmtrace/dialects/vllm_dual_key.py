"""vLLM's dual-key Gumbel watermark, which it uses with speculative decoding."""

import hashlib
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from wmtrace.core.arrays import Floats, Ints, Unsigned
from wmtrace.dialects.vllm_gumbel import VllmKey, gumbel_scores
from wmtrace.stats.nulls import Exponentials


class VllmDualKey(VllmKey):
    dialect: ClassVar[str] = "vllm-dual-key"

    algorithm: Literal["dual_key_gumbel"] = "dual_key_gumbel"
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The engine's name for the weight of key B. It is not a significance level."""

    @property
    def null(self) -> Exponentials:
        return Exponentials(second_share=self.alpha)

    def scores(self, windows: Ints, seeds: Unsigned) -> Floats:
        first, second = (weight * scores for weight, scores in self.weighted_scores(windows))
        return first + second

    def weighted_scores(self, windows: Ints) -> list[tuple[float, Floats]]:
        weights = {b"key_a": 1 - self.alpha, b"key_b": self.alpha}
        return [
            (share, gumbel_scores(self.subkey(name), windows)) for name, share in weights.items()
        ]

    def subkey(self, name: bytes) -> int:
        digest = hashlib.sha256(name + self.key.to_bytes(8, "big")).digest()
        return int.from_bytes(digest[:8], "big")
