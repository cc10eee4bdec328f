"""A model's own tokenizer, applied as engines apply it: with no special tokens added."""

from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from wmtrace.core.arrays import Ints
from wmtrace.core.errors import UntestableError
from wmtrace.tokens.chunks import chunk_bounds
from wmtrace.tokens.model_files import find_model_file

_LEAD_IN_CHARACTERS = 64


class SubwordTokenizer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        # A tokenizer.json may ask for either, which would silently change what is tested.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size(with_added_tokens=True)

    def encode(self, text: str) -> Ints:
        parts: list[Ints] = []
        for start, end in chunk_bounds(text):
            # Some tokenizers treat the start of their input specially. A lead-in absorbs that.
            lead_in = text[max(0, start - _LEAD_IN_CHARACTERS) : start]
            skipped = len(self._ids(lead_in)) if lead_in else 0
            parts.append(np.array(self._ids(lead_in + text[start:end])[skipped:], dtype=np.int64))
        return np.concatenate(parts)

    def _ids(self, text: str) -> list[int]:
        without_surrogates = text.encode(errors="replace").decode()
        batch = self._tokenizer.encode_batch_fast([without_surrogates], add_special_tokens=False)
        return batch[0].ids


@lru_cache(maxsize=8)
def load_tokenizer(source: str) -> SubwordTokenizer:
    path = find_model_file(source, "tokenizer.json")
    if path is None:
        raise UntestableError(
            f"the tokenizer {source} could not be found or downloaded. Check its name, the "
            "network and HF_TOKEN, or set tokenizer to the path of a tokenizer.json."
        )
    try:
        return SubwordTokenizer(Tokenizer.from_file(str(path)))
    except Exception:  # The library raises nothing narrower.
        raise UntestableError(
            f"{path} is not a readable tokenizer.json. Save one with the tokenizer's "
            "save_pretrained method."
        ) from None
