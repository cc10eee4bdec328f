"""SynthID-Text (Dathathri et al., 2024): each token has one bit, g, for each layer's key."""

from abc import abstractmethod
from functools import cached_property
from random import Random
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.dialects.base import Int64, Integer, Logits, Width
from wmtrace.dialects.families.engine_rules import EngineRule, mean_g_above
from wmtrace.dialects.families.sampling import SamplingKey
from wmtrace.prng.hashes import splitmix
from wmtrace.stats.nulls import Coins
from wmtrace.tokens.model_files import model_facts

# The example keys of the engines' documentation begin like this.
_PUBLISHED_KEYS = (654, 400, 836, 123, 340, 443, 597, 160, 57)

NgramLength = Annotated[Width, Field(ge=2)]


class SynthIdKey(SamplingKey):
    keys: Annotated[tuple[Int64, ...], Field(min_length=1, max_length=255)]
    ngram_len: NgramLength
    context_history_size: Annotated[Integer, Field(ge=0, lt=2**63)] = 1024
    skip_first_ngram_calls: bool = False

    @property
    @abstractmethod
    def first_hash(self) -> int: ...

    @abstractmethod
    def g_values(self, seeds: Unsigned, tokens: Ints) -> NDArray[np.uint8]:
        """One row for each layer, one column for each token."""

    @property
    def rate(self) -> float:
        """The share of hashes whose g-value is 1."""
        return 0.5

    @property
    def match_size(self) -> int:
        """How many draws meet in each match. Only two leave the distribution unbiased."""
        return 2

    @property
    def layers_are_independent(self) -> bool:
        return len(set(self.keys)) == len(self.keys)

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        # The default table sees only the low 16 bits of a key, so those must differ.
        lows = random.sample(range(2**16), 30)
        return {"keys": [random.getrandbits(15) << 16 | low for low in lows], "ngram_len": 5}

    @property
    def published(self) -> bool:
        return all(ours == theirs for ours, theirs in zip(self.keys, _PUBLISHED_KEYS, strict=False))

    @property
    def context_length(self) -> int:
        return self.ngram_len - 1

    @cached_property
    def null(self) -> Coins:
        if self.layers_are_independent:
            return Coins(self.rate, len(self.keys))
        return self.measured_null

    @cached_property
    def measured_null(self) -> Coins:
        """With the variance that this key's layers really have together."""
        independent = Coins(self.rate, len(self.keys))
        probes = splitmix(np.arange(2**16, dtype=np.uint64))
        dispersion = self.scores(np.zeros((len(probes), 1), dtype=np.int64), probes).var()
        dispersion /= independent.variance
        return Coins(self.rate, len(self.keys), max(1.0, float(dispersion)))

    @property
    def engine_rule(self) -> EngineRule:
        """transformers and synthid-text ship no threshold, so this is MarkLLM's."""
        return mean_g_above(0.52, len(self.keys))

    def seeds(self, windows: Ints) -> Unsigned:
        from wmtrace.prng.synthid_hash import context_hashes

        return context_hashes(self.first_hash, windows.copy()).view(np.uint64)

    def scores(self, windows: Ints, seeds: Unsigned) -> NDArray[np.uint8]:
        return self.g_values(seeds, np.array(windows[:, -1])).sum(axis=0, dtype=np.uint8)

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        from wmtrace.prng.synthid_hash import engine_mask
        from wmtrace.stats.previous import previous_equal

        end = model_facts(self.tokenizer).eos_token_id
        previous = previous_equal(seeds)
        history = self.context_history_size if self.skips_repeated_contexts else 0
        return engine_mask(previous, history, tokens, -1 if end is None else end)

    def steer(self, history: Ints, candidates: Ints, logits: Logits) -> None:
        from wmtrace.prng.tournament import play_tournament

        seed = self.seeds(self.candidate_windows(history, candidates[:1]))
        probabilities = np.exp(logits[candidates] - logits.max())
        g_values = self.g_values(seed.repeat(len(candidates)), candidates)
        play_tournament(probabilities, g_values, self.match_size)
        with np.errstate(divide="ignore"):
            logits[candidates] = np.log(probabilities)

    @cached_property
    def layer_keys(self) -> Ints:
        return np.array(self.keys, dtype=np.int64)
