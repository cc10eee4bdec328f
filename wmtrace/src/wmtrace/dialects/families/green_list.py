"""Green lists (Kirchenbauer et al., 2023): the key adds a bias to a share of the vocabulary."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.core.errors import UntestableError
from wmtrace.dialects.base import Logits
from wmtrace.dialects.families.devices import TorchKey
from wmtrace.dialects.families.vocabulary import VocabularyKey
from wmtrace.stats.nulls import Coins

# Where each candidate has its own green list, engines try only this many of the likeliest.
_SELFHASH_CANDIDATES = 40
# The CPU's generator keeps its lists, and sorts what it is asked in one call.
_FEW_WINDOWS = 8192


class GreenListKey(VocabularyKey):
    """A token is green or red, and the engine favours green."""

    counts_green_tokens: ClassVar[bool] = True

    @property
    @abstractmethod
    def green_share(self) -> float: ...

    @property
    @abstractmethod
    def green_bias(self) -> float:
        """What generation adds to the logits of green tokens."""

    @abstractmethod
    def green_list(self, seed: int) -> Ints: ...

    @property
    def seed_includes_token(self) -> bool:
        return False

    @cached_property
    def green_count(self) -> int:
        count = int(self.vocabulary * self.green_share)
        if not 0 < count < self.vocabulary:
            raise UntestableError("the key's green list is empty. Raise its share of green tokens.")
        return count

    @property
    def null(self) -> Coins:
        return Coins(self.green_count / self.vocabulary)

    def mark_after_context(self, history: Ints, logits: Logits) -> None:
        logits = logits[: self.vocabulary]
        if self.seed_includes_token:
            count = min(_SELFHASH_CANDIDATES, len(logits))
            likeliest = logits.argpartition(-count)[-count:]
            windows = self.candidate_windows(history, likeliest)
            green = likeliest[self.scores(windows, self.seeds(windows)).astype(np.bool_)]
        else:
            green = self.green_list(self.next_seed(history))
            green = green[green < len(logits)] if len(logits) < self.vocabulary else green
        logits[green] += self.green_bias

    def next_seed(self, history: Ints) -> int:
        """Of the token after `history`, where the seed does not include that token."""
        return int(self.seeds(self.candidate_windows(history, np.zeros(1, dtype=np.int64)))[0])


class PermutedGreenListKey(GreenListKey, TorchKey):
    """The green list is one end of torch's `randperm(vocabulary)` under the window's seed."""

    @property
    def green_is_last(self) -> bool:
        return False

    @property
    def largest_draw(self) -> int:
        return self.vocabulary

    @property
    def unsorted_windows(self) -> float:
        return _FEW_WINDOWS if self.device == "cpu" else 0

    def scores(self, windows: Ints, seeds: Unsigned) -> Bools:
        is_first = self.generator.green(seeds, windows[:, -1], self.vocabulary, self._first_count)
        return ~is_first if self.green_is_last else is_first

    def green_list(self, seed: int) -> Ints:
        first = self.generator.first_entries(seed, self.vocabulary, self._first_count)
        return np.delete(np.arange(self.vocabulary), first) if self.green_is_last else first

    def effective(self, seeds: Unsigned) -> Unsigned:
        return seeds & self.generator.seed_mask

    @property
    def _first_count(self) -> int:
        return self.vocabulary - self.green_count if self.green_is_last else self.green_count
