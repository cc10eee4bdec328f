"""Hugging Face's text-generation-inference: transformers' lefthash, with other defaults."""

from typing import ClassVar

from wmtrace.core.arrays import Ints, Unsigned
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.hash_key import GammaDeltaKey
from wmtrace.dialects.families.lefthash import lefthash_seeds
from wmtrace.dialects.families.vocabulary import ModelVocabularyKey


class TgiKgw(GammaDeltaKey, PermutedGreenListKey, ModelVocabularyKey):
    dialect: ClassVar[str] = "tgi-kgw"

    @property
    def context_length(self) -> int:
        return 1

    def seeds(self, windows: Ints) -> Unsigned:
        return self.effective(lefthash_seeds(self.hash_key, windows[:, 0]))
