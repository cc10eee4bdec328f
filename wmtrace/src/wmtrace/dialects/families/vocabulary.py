"""Dialects whose random draws depend on the size of the vocabulary."""

from functools import cached_property
from random import Random

import numpy as np

from wmtrace.core.arrays import Ints
from wmtrace.core.errors import UntestableError
from wmtrace.dialects.base import EngineKey, Logits
from wmtrace.tokens.model_files import model_facts

MILLIONTH_PRIME = 15485863
"""The default key of transformers, lm-watermarking and MarkLLM."""


def random_multiplier(random: Random, bits: int) -> int:
    """A key of exactly `bits` bits. Engines multiply by it, so an even one would waste seeds."""
    return random.getrandbits(bits) | 1 << (bits - 1) | 1


class VocabularyKey(EngineKey):
    @cached_property
    def vocabulary(self) -> int:
        return self.vocab_size or self.default_vocabulary()

    def default_vocabulary(self) -> int:
        return len(self.text_tokenizer())

    def windows(self, tokens: Ints) -> Ints:
        if len(tokens) and tokens.max() >= self.vocabulary:
            raise UntestableError(
                f"token id {tokens.max()} is outside the key's vocabulary of {self.vocabulary}. "
                "Check that tokenizer and vocab_size belong to the model that generated the text."
            )
        return super().windows(tokens)

    def mark(self, history: Ints, logits: Logits) -> None:
        if len(history) >= self.context_length:
            logits[self.vocabulary :] = -np.inf  # Padding rows, which the detector cannot score.
        super().mark(history, logits)


class ModelVocabularyKey(VocabularyKey):
    """The engine draws over all of the model's logits, which may outnumber the tokens."""

    def default_vocabulary(self) -> int:
        return model_facts(self.tokenizer).vocab_size or super().default_vocabulary()

    @property
    def guessed_setting(self) -> str | None:
        if self.vocab_size or model_facts(self.tokenizer).vocab_size:
            return super().guessed_setting
        return (
            "the model's config.json was not found, and its vocabulary may be larger than the "
            "tokenizer's. Set vocab_size to the value in that file."
        )
