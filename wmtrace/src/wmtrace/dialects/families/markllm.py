"""What MarkLLM's dialects share."""

from random import Random
from typing import Any

import numpy as np

from wmtrace.core.arrays import Ints
from wmtrace.dialects.base import Int64
from wmtrace.dialects.families.vocabulary import MILLIONTH_PRIME, VocabularyKey, random_multiplier


class MarkLlmKey(VocabularyKey):
    hash_key: Int64 = MILLIONTH_PRIME

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        # EXP seeds torch with key * token, which must fit in 64 bits.
        return {"hash_key": random_multiplier(random, 40)}

    @property
    def published(self) -> bool:
        return self.hash_key == MILLIONTH_PRIME

    def context_product(self, windows: Ints) -> Ints:
        """The product of the context's tokens, mod the size of the vocabulary."""
        product = np.ones(len(windows), dtype=np.int64)
        for column in windows.T[:-1]:
            product = product * column % self.vocabulary
        return product
