"""Green lists over ASCII words, with no model or tokenizer: for teaching and experiments."""

import hashlib
import math
from random import Random
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import ConfigDict, Field

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.dialects.base import Bias, Key, Share, Width
from wmtrace.dialects.families.engine_rules import EngineRule, z_above
from wmtrace.prng.hashes import splitmix
from wmtrace.stats.nulls import Coins
from wmtrace.stats.repeats import fingerprint_rows
from wmtrace.tokens.words import WORDS, WordTokenizer

DEMO_SECRET = "wmtrace-published-demo-key"


def green_words(secret: bytes, contexts: Unsigned, words: Ints, gamma: float) -> Bools:
    """A keyed 64-bit hash against a threshold, so the green rate is gamma for any gamma."""
    inner, outer = np.frombuffer(hashlib.sha256(secret).digest(), dtype="<u8", count=2)
    hashes = splitmix(splitmix(splitmix(contexts ^ inner) + words.view(np.uint64)) ^ outer)
    return hashes < int(gamma * 2**64)


class ToyKey(Key):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    counts_green_tokens: ClassVar[bool] = True

    key: Annotated[str, Field(min_length=1)] = DEMO_SECRET
    gamma: Share = 0.25
    delta: Bias = 2.0

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"key": random.randbytes(16).hex()}

    @property
    def published(self) -> bool:
        return self.key == DEMO_SECRET

    @property
    def null(self) -> Coins:
        return Coins(self.gamma)

    @property
    def marked_rate(self) -> float:
        """The share of green words in marked text, where many words are equally likely."""
        green = self.gamma * math.exp(min(self.delta, 50))
        return green / (green + 1 - self.gamma)

    @property
    def engine_rule(self) -> EngineRule:
        return z_above(4, self.gamma)

    def text_tokenizer(self) -> WordTokenizer:
        return WORDS

    def seeds(self, windows: Ints) -> Unsigned:
        return fingerprint_rows(windows[:, :-1])

    def scores(self, windows: Ints, seeds: Unsigned) -> Bools:
        return green_words(self.key.encode(), seeds, windows[:, -1], self.gamma)


class KgwToy(ToyKey):
    """A word's colour depends on the words before it."""

    dialect: ClassVar[str] = "kgw-toy"

    context_width: Width = 1

    @property
    def context_length(self) -> int:
        return self.context_width


class UnigramToy(ToyKey):
    """A word has one colour everywhere."""

    dialect: ClassVar[str] = "unigram-toy"

    @property
    def context_length(self) -> int:
        return 0
