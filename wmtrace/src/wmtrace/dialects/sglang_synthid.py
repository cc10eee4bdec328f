"""SGLang's SynthID: the g-values of deepmind-synthid."""

from typing import ClassVar

from wmtrace.dialects.deepmind_synthid import DeepMindSynthId
from wmtrace.dialects.families.synthid import NgramLength
from wmtrace.dialects.sglang_gumbel import SERVER_POLICY


class SglangSynthId(DeepMindSynthId):
    dialect: ClassVar[str] = "sglang-synthid"
    ignored_fields: ClassVar[frozenset[str]] = SERVER_POLICY | {"num_candidates", "top_k"}

    ngram_len: NgramLength = 5
