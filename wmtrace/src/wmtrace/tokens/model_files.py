"""A model's files, from a folder or from the Hugging Face hub."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class ModelFacts(NamedTuple):
    """What engines take from a model's config.json and not from its tokenizer."""

    vocab_size: int | None = None
    bos_token_id: int | None = None
    eos_token_id: int | None = None


@lru_cache(maxsize=64)
def find_model_file(source: str, name: str) -> Path | None:
    """`source` is an absolute path to a folder or a tokenizer file, or else a hub name."""
    local = Path(source)
    if not local.is_absolute():
        return _from_hub(source, name)
    if local.is_file():
        is_whole = local.name not in ("vocab.json", "merges.txt")
        path = local if is_whole and name == "tokenizer.json" else local.with_name(name)
    else:
        path = local / name
    return path if path.is_file() else None


def _from_hub(repository: str, name: str) -> Path | None:
    """The cached copy goes first: results then need no network and do not change with it."""
    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's documented layout. Asking the library would import its HTTP client: 0.2 s.
    cache = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
    with suppress(OSError, ValueError):
        revision = (cache / "refs" / "main").read_text().strip()
        if (path := cache / "snapshots" / revision / name).is_file():
            return path

    from huggingface_hub import hf_hub_download

    with suppress(Exception):  # Each HTTP library and hub version has its own errors.
        return Path(hf_hub_download(repository, name))
    return None


@lru_cache(maxsize=64)
def model_facts(source: str | None) -> ModelFacts:
    path = find_model_file(source, "config.json") if source else None
    if path is None:
        return ModelFacts()
    try:
        config = json.loads(path.read_bytes())
        config = config | (config.get("text_config") or {})
    except (OSError, ValueError, AttributeError, TypeError):
        return ModelFacts()
    start = "decoder_start_token_id" if config.get("is_encoder_decoder") else "bos_token_id"
    values = (config.get(name) for name in ("vocab_size", start, "eos_token_id"))
    firsts = (value[0] if value and isinstance(value, list) else value for value in values)
    return ModelFacts(*(value if isinstance(value, int) else None for value in firsts))
