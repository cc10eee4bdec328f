"""Telling from an engine's settings which dialect they are for."""

from collections.abc import Mapping
from typing import Any

from wmtrace.core.errors import InputError

_MARKLLM = {
    "KGW": "markllm-kgw",
    "Unigram": "markllm-unigram",
    "EXP": "markllm-exp",
    "SynthID": "markllm-synthid",
    "SWEET": "markllm-sweet",
    "EWD": "markllm-ewd",
    "DIP": "markllm-dipmark",
}
_VLLM = {"gumbel": "vllm-gumbel", "dual_key_gumbel": "vllm-dual-key"}
_TEXTSEAL = {
    "gumbelmax": "textseal-gumbel",
    "textseal": "textseal-gumbel",
    "greenlist": "textseal-greenlist",
    "dipmark": "textseal-greenlist",
    "morphmark": "textseal-greenlist",
}
_SGLANG_FIELDS = {
    *("key_b", "context_window", "mixing_probability", "max_probability"),
    *("enabled", "default_enabled", "enforce_all"),
}


def recognise_dialect(fields: Mapping[str, Any], engine: str | None) -> str:
    """`engine` is what a command line called, if the settings came from one."""
    names = fields.keys()
    if "algorithm_name" in names:
        return _choose(_MARKLLM, fields["algorithm_name"], "MarkLLM's algorithm_name")
    if names & {"secret_key", "watermark_type"} or engine in ("textseal", "apps.posthoc"):
        kind = fields.get("watermark_type", "gumbelmax")
        return _choose(_TEXTSEAL, kind, "TextSeal's watermark_type")
    if "keys" in names:
        has_table = names & {"sampling_table_seed", "sampling_table_size"}
        return "transformers-synthid" if has_table else "sglang-synthid"
    if names & {"hashing_key", "greenlist_ratio", "bias"}:
        return "transformers-kgw"
    if "seeding_scheme" in names:
        return "lm-watermarking"
    if engine == "text-generation":
        return "tgi-kgw"
    if engine == "trtllm" or "allow_request_opt_out" in names:
        return "tensorrt-llm-gumbel"
    if names & {"key", "key_file"}:
        return _gumbel_server(fields, engine)
    raise InputError("they hold no key of a known engine. Name the engine with --dialect.")


def _gumbel_server(fields: Mapping[str, Any], engine: str | None) -> str:
    """SGLang's key is hexadecimal text, and vLLM's a number, which it also takes in quotes."""
    key = fields.get("key")
    if engine == "sglang" or fields.keys() & _SGLANG_FIELDS:
        return "sglang-gumbel"
    if isinstance(key, str) and engine is None and len(fields) == 1:
        if not key.isdecimal():
            return "sglang-gumbel"
        raise InputError(
            "the key could be vLLM's, in decimal, or SGLang's, in hexadecimal. Choose with "
            "--dialect vllm-gumbel or --dialect sglang-gumbel."
        )
    return _choose(_VLLM, fields.get("algorithm", "gumbel"), "vLLM's algorithm")


def _choose(dialects: Mapping[str, str], name: object, field: str) -> str:
    if not isinstance(name, str) or name not in dialects:
        raise InputError(f"{field} is not one that WMTrace reads: {', '.join(dialects)}.")
    return dialects[name]
