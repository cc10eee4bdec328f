"""vLLM's dual-key Gumbel watermark, which it uses with speculative decoding."""

import hashlib
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from wmtrace.core.arrays import Floats, Ints, Unsigned
from wmtrace.core.nulls import Exponentials
from wmtrace.dialects.vllm_gumbel import VllmKey, gumbel_scores


class VllmDualKey(VllmKey):
    dialect: ClassVar[str] = "vllm-dual-key"

    algorithm: Literal["dual_key_gumbel"] = "dual_key_gumbel"
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The engine's name for the weight of key B. It is not a significance level."""

    @property
    def null(self) -> Exponentials:
        return Exponentials(bits=24, second_share=self.alpha)

    def scores(self, windows: Ints, seeds: Unsigned) -> Floats:
        first, second = (gumbel_scores(self.subkey(name), windows) for name in (b"key_a", b"key_b"))
        return (1 - self.alpha) * first + self.alpha * second

    def subkey(self, name: bytes) -> int:
        digest = hashlib.sha256(name + self.key.to_bytes(8, "big")).digest()
        return int.from_bytes(digest[:8], "big")
