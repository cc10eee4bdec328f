"""transformers' `WatermarkingConfig`: green lists seeded by lefthash or selfhash."""

from functools import cached_property
from random import Random
from typing import Any, ClassVar, Literal

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.dialects.base import ONE_TOKEN_INFLATION, Bias, Inflation, Seed, Share, Width
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.lefthash import lefthash_seeds
from wmtrace.dialects.families.selfhash import (
    TABLE_SIZE,
    selfhash_inflation,
    selfhash_seeds,
    token_hashes,
)
from wmtrace.dialects.families.vocabulary import (
    MILLIONTH_PRIME,
    ModelVocabularyKey,
    random_multiplier,
)


class TransformersKgw(PermutedGreenListKey, ModelVocabularyKey):
    dialect: ClassVar[str] = "transformers-kgw"

    hashing_key: Seed = MILLIONTH_PRIME
    greenlist_ratio: Share = 0.25
    bias: Bias = 2.0
    seeding_scheme: Literal["lefthash", "selfhash"] = "lefthash"
    context_width: Width = 1

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"hashing_key": random_multiplier(random, 63)}

    @property
    def published(self) -> bool:
        return self.hashing_key == MILLIONTH_PRIME

    @property
    def context_length(self) -> int:
        return self.context_width - self.seed_includes_token

    @property
    def green_share(self) -> float:
        return self.greenlist_ratio

    @property
    def inflation(self) -> Inflation:
        return (
            selfhash_inflation(self.context_width)
            if self.seed_includes_token
            else ONE_TOKEN_INFLATION
        )

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(3, self.greenlist_ratio)

    @property
    def green_bias(self) -> float:
        return self.bias

    @property
    def seed_includes_token(self) -> bool:
        return self.seeding_scheme == "selfhash"

    @property
    def largest_draw(self) -> int:
        return max(self.vocabulary, TABLE_SIZE) if self.seed_includes_token else self.vocabulary

    def seeds(self, windows: Ints) -> Unsigned:
        if self.seed_includes_token:
            return self.effective(selfhash_seeds(windows, self._hashes, self.hashing_key))
        return self.effective(lefthash_seeds(self.hashing_key, windows[:, -2]))

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        return self.all_but_leading_bos(tokens, windows)

    @cached_property
    def _hashes(self) -> Ints:
        return token_hashes(self.generator, self.hashing_key, self.vocabulary)
