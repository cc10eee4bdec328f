"""SGLang's Gumbel watermark: uniforms from MurmurHash3, the same on every device."""

import re
from random import Random
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AliasChoices, BeforeValidator, Field

from wmtrace.core.arrays import MASK32, Bools, Floats, Ints, Unsigned
from wmtrace.dialects.base import Share, Width
from wmtrace.dialects.families.gumbel import GumbelKey
from wmtrace.prng.hashes import murmur3
from wmtrace.stats.nulls import Exponentials
from wmtrace.stats.repeats import find_repeats, fingerprint_rows

SERVER_POLICY = frozenset(("enabled", "default_enabled", "enforce_all"))
"""The fields that say which requests are marked."""

_ENGINE_CONTEXT_LIMIT = 4096


def _hex_digits(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"(0[xX])?[0-9a-fA-F]{1,16}", value):
        raise ValueError("must be 1 to 16 hexadecimal digits, in quotes")
    return value


HexKey = Annotated[str, BeforeValidator(_hex_digits)]


class SglangGumbel(GumbelKey):
    dialect: ClassVar[str] = "sglang-gumbel"
    ignored_fields: ClassVar[frozenset[str]] = SERVER_POLICY | {"max_probability"}

    key: HexKey
    context_width: Width = Field(
        default=4, validation_alias=AliasChoices("context_width", "context_window")
    )
    key_b: HexKey | None = None
    mixing_probability: Share = 0.5

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"key": random.randbytes(8).hex()}

    @property
    def published(self) -> bool:
        return int(self.key, 16) == 0x0123456789ABCDEF

    @property
    def context_length(self) -> int:
        return self.context_width

    @property
    def null(self) -> Exponentials:
        return Exponentials()

    def seeds(self, windows: Ints) -> Unsigned:
        return murmur3(list(windows.T[:-1])).astype(np.uint64)

    def scores(self, windows: Ints, seeds: Unsigned) -> Floats:
        words = murmur3([*_halves(self.key), seeds, windows[:, -1]])
        if self.key_b is not None:
            coins = murmur3([*_halves(self.key), *_halves(self.key_b), seeds])
            words_b = murmur3([*_halves(self.key_b), seeds, windows[:, -1]])
            words = np.where(coins < int(self.mixing_probability * 2**32), words, words_b)
        return -np.log1p(-(words + 0.5) / 2**32)

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        counted = find_repeats(fingerprint_rows(windows[:, :-1])).previous() < 0
        return counted & (counted.cumsum() <= _ENGINE_CONTEXT_LIMIT)


def _halves(key: str) -> tuple[int, int]:
    return int(key, 16) & MASK32, int(key, 16) >> 32
