"""Each engine's watermark, bit for bit. A new dialect is one file and one line below."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wmtrace.dialects.base import KeySpec

DIALECTS = {
    "kgw-toy": "toy.KgwToy",
    "unigram-toy": "toy.UnigramToy",
    "transformers-kgw": "transformers_kgw.TransformersKgw",
    "transformers-synthid": "transformers_synthid.TransformersSynthId",
    "vllm-gumbel": "vllm_gumbel.VllmGumbel",
    "vllm-dual-key": "vllm_dual_key.VllmDualKey",
    "sglang-gumbel": "sglang_gumbel.SglangGumbel",
    "sglang-synthid": "sglang_synthid.SglangSynthId",
    "tgi-kgw": "tgi_kgw.TgiKgw",
    "tensorrt-llm-gumbel": "tensorrt_llm_gumbel.TensorRtLlmGumbel",
    "textseal-gumbel": "textseal.TextSealGumbel",
    "textseal-greenlist": "textseal.TextSealGreenList",
    "deepmind-synthid": "deepmind_synthid.DeepMindSynthId",
    "lm-watermarking": "lm_watermarking.LmWatermarking",
    "lm-watermarking-selfhash": "lm_watermarking.LmWatermarkingSelfhash",
    "markllm-kgw": "markllm_kgw.MarkLlmKgw",
    "markllm-unigram": "markllm_unigram.MarkLlmUnigram",
    "markllm-exp": "markllm_exp.MarkLlmExp",
    "markllm-synthid": "markllm_synthid.MarkLlmSynthId",
    "markllm-sweet": "markllm_entropy.MarkLlmSweet",
    "markllm-ewd": "markllm_entropy.MarkLlmEwd",
    "markllm-dipmark": "markllm_dipmark.MarkLlmDipmark",
    "zero-width": "zero_width.ZeroWidthKey",
}


def key_class(dialect: str) -> "type[KeySpec]":
    module, name = DIALECTS[dialect].split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)
