"""A model's own tokenizer, applied as engines apply it: with no special tokens added."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from wmtrace.core.errors import UntestableError
from wmtrace.tokens.chunks import Extent, TextTokenizer
from wmtrace.tokens.model_files import find_model_file

_LEAD_IN_CHARACTERS = 64


class SubwordTokenizer(TextTokenizer):
    def __init__(self, tokenizer: Tokenizer) -> None:
        # A tokenizer.json may ask for either, which would silently change what is tested.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size(with_added_tokens=True)

    def chunk_ids(self, text: str, start: int, end: int) -> NDArray[np.uint32]:
        origin, skipped = self._lead_in(text, start)
        return np.array(self._ids(text[origin:end])[skipped:], dtype=np.uint32)

    def chunk_extents(self, text: str, start: int, end: int) -> list[Extent]:
        origin, skipped = self._lead_in(text, start)
        encoding = self._tokenizer.encode(_encodable(text[origin:end]), add_special_tokens=False)
        return [(origin + first, origin + last) for first, last in encoding.offsets[skipped:]]

    def _lead_in(self, text: str, start: int) -> tuple[int, int]:
        """Where to begin, and how many tokens to skip: some tokenizers mark their input's start."""
        origin = max(0, start - _LEAD_IN_CHARACTERS)
        return origin, len(self._ids(text[origin:start])) if start else 0

    def _ids(self, text: str) -> list[int]:
        batch = self._tokenizer.encode_batch_fast([_encodable(text)], add_special_tokens=False)
        return batch[0].ids


def _encodable(text: str) -> str:
    """Lone surrogates become question marks."""
    return text.encode(errors="replace").decode()


@lru_cache(maxsize=8)
def load_tokenizer(source: str) -> SubwordTokenizer:
    path = find_model_file(source, "tokenizer.json")
    if path is None:
        raise UntestableError(
            f"the tokenizer {source} could not be found or downloaded. Check its name, the "
            "network and HF_TOKEN, or set tokenizer to the path of a tokenizer.json."
        )
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception:  # The library raises nothing narrower.
        raise UntestableError(
            f"{path} is not a readable tokenizer.json. Save one with the tokenizer's "
            "save_pretrained method."
        ) from None
    return SubwordTokenizer(tokenizer)
