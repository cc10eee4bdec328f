"""Meta's TextSeal: a 13-bit hash of the context, the token and the key, on any device."""

from functools import cached_property
from random import Random
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, Field

from wmtrace.core.arrays import MASK64, Bools, Floats, Ints, Unsigned
from wmtrace.core.secrecy import Secret
from wmtrace.dialects.base import Bias, EngineKey, Int64, Integer, Share
from wmtrace.dialects.families.engine_rules import EngineRule, gamma_p_below
from wmtrace.dialects.families.green_list import GreenListKey
from wmtrace.dialects.families.gumbel import GumbelKey
from wmtrace.stats.nulls import Coins, Exponentials
from wmtrace.stats.repeats import extend_fingerprints, find_repeats

_CONTEXT_WEIGHTS = 10_000_000 + np.array([19, 247, 439, 643, 747, 867, 993, 1213, 1357, 1501])
_TOKEN_WEIGHT = 100_000_007
_KEY_WEIGHT = 500_001_713
_MULTIPLIER = 15_485_863 * 40_499
_LEVELS = 2**13 - 1
_SECOND_KEY_OFFSET = 12345

# The engine has one configuration for all of its schemes and for training.
_OTHER_SCHEMES_FIELDS = frozenset(
    (
        *("method", "alpha", "depth", "after_topp", "k_morphmark", "p_0", "chunk_size"),
        *("num_drafts", "base_watermark", "attenuation", "attenuation_weight"),
        "backprop_on_nonzero",
    )
)


class TextSealKey(EngineKey):
    secret_key: Int64 = 42
    ngram: Annotated[Integer, Field(ge=1, le=len(_CONTEXT_WEIGHTS))] = 1
    scoring_method: str = "v2"

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"secret_key": random.getrandbits(62)}

    @property
    def published(self) -> bool:
        return self.secret_key == 42

    @property
    def context_length(self) -> int:
        return self.ngram

    def seeds(self, windows: Ints) -> Unsigned:
        return (windows[:, :-1] @ _CONTEXT_WEIGHTS[: self.ngram]).view(np.uint64)

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        counted = np.arange(len(windows)) > 0
        if self.scoring_method in ("v1", "v2"):
            by_token = self.scoring_method == "v2"
            identities = extend_fingerprints(seeds, windows[:, -1]) if by_token else seeds
            counted[1:] = find_repeats(identities[1:]).previous() < 0
        return counted


class TextSealGumbel(TextSealKey, GumbelKey):
    """`gumbelmax` has one key. `textseal` picks one of two at random for each token."""

    dialect: ClassVar[str] = "textseal-gumbel"
    ignored_fields: ClassVar[frozenset[str]] = _OTHER_SCHEMES_FIELDS | {"gamma", "delta"}

    watermark_type: Literal["gumbelmax", "textseal"] = "gumbelmax"
    secret_key_b: Int64 = -1
    """A negative one stands for the first key plus a constant."""
    mixing_alpha: Annotated[float, Field(ge=0, le=1)] = Field(
        default=0.5, validation_alias=AliasChoices("mixing_alpha", "gumbel_val")
    )

    def secret_values(self) -> list[Secret]:
        return [self.secret_key, self._second_key]

    @property
    def null(self) -> Exponentials:
        return Exponentials(second_share=1 - self._first_share)

    @property
    def engine_rule(self) -> EngineRule:
        return gamma_p_below(0.01 if self._first_share < 1 else 0.001, self.null.variance)

    def scores(self, windows: Ints, seeds: Unsigned) -> Floats:
        first, *second = (weight * scores for weight, scores in self.weighted_scores(windows))
        return sum(second, first)

    def weighted_scores(self, windows: Ints) -> list[tuple[float, Floats]]:
        seeds = self.seeds(windows)
        shares = (self._first_share, self.secret_key), (1 - self._first_share, self._second_key)
        return [
            (share, -np.log(1 - _uniforms(key, seeds, windows[:, -1]), dtype=np.float64))
            for share, key in shares
            if share
        ]

    @property
    def _first_share(self) -> float:
        return self.mixing_alpha if self.watermark_type == "textseal" else 1.0

    @property
    def _second_key(self) -> int:
        return self.secret_key_b if self.secret_key_b >= 0 else self.secret_key + _SECOND_KEY_OFFSET


class TextSealGreenList(TextSealKey, GreenListKey):
    """The engine's three types favour one green list, and share one detector."""

    dialect: ClassVar[str] = "textseal-greenlist"
    ignored_fields: ClassVar[frozenset[str]] = _OTHER_SCHEMES_FIELDS | {
        "secret_key_b",
        "mixing_alpha",
        "gumbel_val",
    }

    watermark_type: Literal["greenlist", "dipmark", "morphmark"] = "greenlist"
    gamma: Annotated[Share, Field(le=0.999)] = 0.5
    delta: Bias = 2.0

    @property
    def green_share(self) -> float:
        return self.gamma

    @property
    def green_bias(self) -> float:
        return self.delta

    @cached_property
    def null(self) -> Coins:
        return Coins(float(np.mean(np.arange(_LEVELS, dtype=np.float32) / _LEVELS < self.gamma)))

    def scores(self, windows: Ints, seeds: Unsigned) -> Bools:
        return _uniforms(self.secret_key, seeds, windows[:, -1]) < self.gamma

    def green_list(self, seed: int) -> Ints:
        seeds = np.array([seed], dtype=np.uint64)
        uniforms = _uniforms(self.secret_key, seeds, np.arange(self.vocabulary))
        return (uniforms < self.gamma).nonzero()[0]


def _uniforms(key: int, seeds: Unsigned, tokens: Ints) -> NDArray[np.float32]:
    total = seeds + tokens.view(np.uint64) * _TOKEN_WEIGHT + (key * _KEY_WEIGHT & MASK64)
    mixed = (total * _MULTIPLIER).view(np.int64)
    return np.divide((mixed ^ mixed >> 13) % _LEVELS, _LEVELS, dtype=np.float32)
