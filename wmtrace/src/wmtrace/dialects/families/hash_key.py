"""The field names that MarkLLM and TGI took from the first green-list implementation."""

from random import Random
from typing import Any

import numpy as np

from wmtrace.core.arrays import MASK64, Ints, Unsigned
from wmtrace.dialects.base import Bias, Int64, Share
from wmtrace.dialects.families.green_list import GreenListKey
from wmtrace.dialects.families.vocabulary import MILLIONTH_PRIME, VocabularyKey, random_multiplier


class HashKey(VocabularyKey):
    hash_key: Int64 = MILLIONTH_PRIME

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        # Engines seed torch with key * token, which must fit in 64 bits.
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

    def product_seeds(self, windows: Ints) -> Unsigned:
        return self.context_product(windows).view(np.uint64) * (self.hash_key & MASK64)


class GammaDeltaKey(HashKey, GreenListKey):
    gamma: Share = 0.5
    delta: Bias = 2.0

    @property
    def green_share(self) -> float:
        return self.gamma

    @property
    def green_bias(self) -> float:
        return self.delta
