"""Tokenizers that ship as vocab.json and merges.txt, with no tokenizer.json, as OPT's does."""

import json
from typing import Any

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from wmtrace.core.errors import UntestableError
from wmtrace.tokens.model_files import find_model_file

_GPT2_SPECIALS = ("<|endoftext|>",)
_ROBERTA_SPECIALS = "<s>", "</s>", "<unk>", "<pad>", "<mask>"
# The two files do not say how text is split into words. These kinds split it as GPT-2 does.
_DEFAULT_SPECIALS = {
    **dict.fromkeys(("gpt2", "gptneo", "gptj", "gptbigcode", "codegen", "opt"), _GPT2_SPECIALS),
    **dict.fromkeys(("roberta", "bart", "longformer"), _ROBERTA_SPECIALS),
}
_REMEDY = "Save a tokenizer.json with the tokenizer's save_pretrained method."


def load_vocab_merges(source: str) -> Tokenizer | None:
    """None if the model lacks either file."""
    vocab = find_model_file(source, "vocab.json")
    merges = vocab and find_model_file(source, "merges.txt")
    if not (vocab and merges):
        return None
    try:
        settings = _read(source, "special_tokens_map.json") | _read(source, "tokenizer_config.json")
        kind = settings.get("tokenizer_class") or _read(source, "config.json").get("model_type")
        kind = (kind or "gpt2").lower().partition("tokenizer")[0].replace("_", "")
        tokenizer = Tokenizer(models.BPE.from_file(str(vocab), str(merges)))
        specials = _special_tokens(settings) or _DEFAULT_SPECIALS.get(kind, ())
        tokenizer.add_tokens(_added_tokens(settings, _read(source, "added_tokens.json")))
    except Exception:  # The library raises nothing narrower.
        raise UntestableError(f"the tokenizer files of {source} are damaged. {_REMEDY}") from None
    if kind not in _DEFAULT_SPECIALS or tokenizer.token_to_id("Ġ") is None:
        raise UntestableError(
            f"{source} has no tokenizer.json, and does not split text as GPT-2 does. {_REMEDY}"
        )
    tokenizer.add_special_tokens(list(specials))
    prefix = bool(settings.get("add_prefix_space"))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _read(source: str, name: str) -> dict[str, Any]:
    path = find_model_file(source, name)
    return json.loads(path.read_bytes()) if path else {}


def _special_tokens(settings: dict[str, Any]) -> list[str]:
    named = [value for name, value in settings.items() if name.endswith("_token")]
    tokens = [*named, *(settings.get("additional_special_tokens") or ())]
    contents = (token.get("content") if isinstance(token, dict) else token for token in tokens)
    return [content for content in contents if isinstance(content, str)]


def _added_tokens(settings: dict[str, Any], added: dict[str, int]) -> list[str]:
    """In order of id, which is how they get their ids back."""
    decoder = settings.get("added_tokens_decoder", {})
    ids = added | {token["content"]: int(number) for number, token in decoder.items()}
    return sorted(ids, key=lambda token: ids[token])
