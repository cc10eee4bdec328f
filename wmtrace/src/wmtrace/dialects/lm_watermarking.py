"""The selfhash of Kirchenbauer et al.'s lm-watermarking. Its `simple_1` is transformers-kgw."""

from functools import cached_property
from random import Random
from typing import Any, ClassVar, Literal

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.dialects.base import Bias, Seed, Share, Width
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.selfhash import selfhash_inflation, selfhash_seeds, token_hashes
from wmtrace.dialects.families.vocabulary import MILLIONTH_PRIME, random_multiplier

_TABLE_SEED = 2971215073


class LmWatermarkingSelfhash(PermutedGreenListKey):
    dialect: ClassVar[str] = "lm-watermarking-selfhash"

    hash_key: Seed = MILLIONTH_PRIME
    gamma: Share = 0.25
    delta: Bias = 2.0
    context_width: Width = 4
    seeding_scheme: Literal["selfhash", "algorithm-3"] = "selfhash"

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"hash_key": random_multiplier(random, 63)}

    @property
    def published(self) -> bool:
        return self.hash_key == MILLIONTH_PRIME

    @property
    def context_length(self) -> int:
        return self.context_width - 1

    @property
    def green_share(self) -> float:
        return self.gamma

    @property
    def key_inflation(self) -> float:
        return selfhash_inflation(self.context_width)

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(4, self.gamma, distinct_windows=True)

    @property
    def green_bias(self) -> float:
        return self.delta

    @property
    def seed_includes_token(self) -> bool:
        return True

    def seeds(self, windows: Ints) -> Unsigned:
        return self.effective(selfhash_seeds(windows, self._hashes, self.hash_key))

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        return self.all_but_leading_bos(tokens, windows)

    @cached_property
    def _hashes(self) -> Ints:
        # The engine builds this table on the CPU, wherever the model runs.
        return token_hashes("cpu", _TABLE_SEED, self.vocabulary)
