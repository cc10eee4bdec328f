"""Kirchenbauer et al.'s lm-watermarking, under any of its seeding schemes."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import AfterValidator, Field

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.core.errors import KeyringError
from wmtrace.dialects.base import Bias, Inflation, Seed, Share, Width
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.dialects.families.seeding_functions import SEEDING_FUNCTIONS
from wmtrace.dialects.families.selfhash import selfhash_inflation
from wmtrace.dialects.families.vocabulary import MILLIONTH_PRIME, random_multiplier

NAMED_SCHEMES = {
    "simple_1": "ff-additive_prf-1-False",
    "lefthash": "ff-additive_prf-1-False",
    "selfhash": "ff-anchored_minhash_prf-4-True",
    "algorithm-3": "ff-anchored_minhash_prf-4-True",
    "minhash": "ff-minhash_prf-4-False",
    "skipgram": "ff-skipgram_prf-5-False",
}
_FREE_FORM = re.compile(rf"ff-({'|'.join(SEEDING_FUNCTIONS)})-([1-9]\d{{0,2}})-(True|False)")
_KEYED_FORM = re.compile(r"(ff-\w+-\d+-\w+)-(\d{1,20})")


class _Scheme(NamedTuple):
    function: str
    width: int
    self_salt: bool
    """Whether the context ends with the scored token itself."""


def _parse_scheme(name: str) -> _Scheme:
    parts = _FREE_FORM.fullmatch(NAMED_SCHEMES.get(name, name))
    if not parts:
        raise ValueError(
            f"must be one of {', '.join(NAMED_SCHEMES)}, or ff-PRF-WIDTH-SALT[-KEY], where SALT "
            f"is True or False and PRF is one of {', '.join(SEEDING_FUNCTIONS)}"
        )
    return _Scheme(parts[1], int(parts[2]), parts[3] == "True")


def _scheme_name(name: str) -> str:
    _parse_scheme(name)
    return name


def _default_gamma(fields: Mapping[str, Any]) -> float:
    """simple_1 is the scheme of the engine's first module, which has another default."""
    return 0.5 if fields.get("seeding_scheme") == "simple_1" else 0.25


def _default_width(fields: Mapping[str, Any]) -> int:
    return _parse_scheme(fields.get("seeding_scheme", "selfhash")).width


SchemeName = Annotated[str, AfterValidator(_scheme_name)]


class LmWatermarking(PermutedGreenListKey):
    dialect: ClassVar[str] = "lm-watermarking"
    ignored_fields: ClassVar[frozenset[str]] = frozenset(
        ("z_threshold", "normalizers", "ignore_repeated_bigrams", "ignore_repeated_ngrams")
    )

    seeding_scheme: SchemeName
    hash_key: Seed = MILLIONTH_PRIME
    gamma: Share = Field(default_factory=_default_gamma)
    delta: Bias = 2.0
    context_width: Width = Field(default_factory=_default_width)
    select_green_tokens: bool = True

    @classmethod
    def spell_out(cls, fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """Moves the secret out of a name such as ff-minhash_prf-4-False-KEY."""
        fields = super().spell_out(fields, folder)
        if parts := _KEYED_FORM.fullmatch(str(fields.get("seeding_scheme"))):
            if str(fields.get("hash_key", parts[2])) != parts[2]:
                raise KeyringError(
                    "fields 'seeding_scheme' and 'hash_key' hold different secrets. Keep one."
                )
            fields |= {"seeding_scheme": parts[1], "hash_key": int(parts[2])}
        return fields

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"hash_key": random_multiplier(random, 63), "seeding_scheme": "selfhash"}

    @property
    def published(self) -> bool:
        return self.hash_key == MILLIONTH_PRIME

    @property
    def context_length(self) -> int:
        return self.context_width - self.seed_includes_token

    @property
    def green_share(self) -> float:
        return self.gamma

    @property
    def green_is_last(self) -> bool:
        return not self.select_green_tokens

    @property
    def inflation(self) -> Inflation:
        if SEEDING_FUNCTIONS[self._scheme.function].selects and self.context_width > 1:
            return selfhash_inflation(self.context_width)
        return super().inflation

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(4, self.gamma, distinct_windows=True)

    @property
    def green_bias(self) -> float:
        return self.delta

    @property
    def seed_includes_token(self) -> bool:
        return self._scheme.self_salt

    def seeds(self, windows: Ints) -> Unsigned:
        function = SEEDING_FUNCTIONS[self._scheme.function]
        return self.effective(function.seeds(windows[:, : self.context_width], self.hash_key))

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        return self.all_but_leading_bos(tokens, windows)

    @cached_property
    def _scheme(self) -> _Scheme:
        return _parse_scheme(self.seeding_scheme)


class LmWatermarkingSelfhash(LmWatermarking):
    dialect: ClassVar[str] = "lm-watermarking-selfhash"

    seeding_scheme: SchemeName = "selfhash"
