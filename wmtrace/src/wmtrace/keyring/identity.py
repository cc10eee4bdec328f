"""What identifies a key's settings in a stored scan state, across releases."""

from typing import Any

from wmtrace.dialects.base import KeySpec

# A scan state holds a digest of these fields, in this order. Never change a line.
_FIELDS_OF_VERSION_1 = {
    "kgw-toy": "key gamma delta context_width",
    "unigram-toy": "key gamma delta",
    "transformers-kgw": "tokenizer vocab_size device hashing_key greenlist_ratio bias "
    "seeding_scheme context_width",
    "transformers-synthid": "tokenizer vocab_size keys ngram_len context_history_size "
    "skip_first_ngram_calls device sampling_table_seed "
    "sampling_table_size debug_mode",
    "vllm-gumbel": "tokenizer vocab_size key context_width prf deduplicate_contexts "
    "deduplicate_contexts_max_history allow_target_only_watermarking "
    "enforce algorithm",
    "vllm-dual-key": "tokenizer vocab_size key context_width prf deduplicate_contexts "
    "deduplicate_contexts_max_history allow_target_only_watermarking "
    "enforce algorithm alpha",
    "sglang-gumbel": "tokenizer vocab_size key context_width key_b mixing_probability",
    "deepmind-synthid": "tokenizer vocab_size keys ngram_len context_history_size "
    "skip_first_ngram_calls device",
    "lm-watermarking-selfhash": "tokenizer vocab_size device hash_key gamma delta context_width "
    "seeding_scheme",
    "markllm-kgw": "tokenizer vocab_size device hash_key gamma delta prefix_length "
    "f_scheme window_scheme algorithm_name z_threshold",
    "markllm-unigram": "tokenizer vocab_size hash_key gamma delta algorithm_name "
    "z_threshold device",
    "markllm-exp": "tokenizer vocab_size hash_key prefix_length algorithm_name "
    "threshold sequence_length device",
    "zero-width": "key",
}


def key_identity(key: KeySpec) -> dict[str, Any]:
    """Its fields, secrets included. One that was added later counts only if it is not default."""
    fields = key.model_dump()
    first = {name: fields[name] for name in _FIELDS_OF_VERSION_1.get(key.dialect, "").split()}
    return first | dict(sorted(key.model_dump(exclude_defaults=True).items()))
