"""MarkLLM's SynthID: transformers' g-values, with an optional tournament of larger matches."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from wmtrace.dialects.base import Integer
from wmtrace.dialects.families.engine_rules import EngineRule, mean_g_above
from wmtrace.dialects.transformers_synthid import TransformersSynthId


class MarkLlmSynthId(TransformersSynthId):
    dialect: ClassVar[str] = "markllm-synthid"
    ignored_fields: ClassVar[frozenset[str]] = frozenset(("detector_type",))

    algorithm_name: Literal["SynthID"] = "SynthID"
    watermark_mode: Literal["non-distortionary", "distortionary"] = "non-distortionary"
    num_leaves: Annotated[Integer, Field(ge=2, le=1024)] = 2
    threshold: float = 0.52

    @property
    def skips_repeated_contexts(self) -> bool:
        return self.watermark_mode == "non-distortionary"

    @property
    def match_size(self) -> int:
        return 2 if self.watermark_mode == "non-distortionary" else self.num_leaves

    @property
    def engine_rule(self) -> EngineRule:
        return mean_g_above(self.threshold, len(self.keys))
