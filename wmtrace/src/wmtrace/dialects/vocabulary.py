"""Dialects whose random draws depend on the size of the vocabulary."""

from abc import abstractmethod
from functools import cached_property
from random import Random
from typing import Annotated, ClassVar

from pydantic import AfterValidator

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.core.errors import UntestableError
from wmtrace.core.nulls import Coins
from wmtrace.dialects.base import EngineKey
from wmtrace.generators.devices import open_device

MILLIONTH_PRIME = 15485863
"""The default key of transformers, lm-watermarking and MarkLLM."""


def _device_name(value: str) -> str:
    kind, colon, index = value.lower().partition(":")
    if kind not in ("cpu", "cuda", "mps", "xpu") or (colon and not index.isdecimal()):
        raise ValueError('must be the device that generated the text, such as "cpu" or "cuda"')
    return kind


DeviceName = Annotated[str, AfterValidator(_device_name)]


def random_multiplier(random: Random, bits: int) -> int:
    """A key of exactly `bits` bits. Engines multiply by it, so an even one would waste seeds."""
    return random.getrandbits(bits) | 1 << (bits - 1) | 1


class VocabularyKey(EngineKey):
    @cached_property
    def vocabulary(self) -> int:
        return self.vocab_size or self.default_vocabulary()

    def default_vocabulary(self) -> int:
        return len(self.text_tokenizer())

    def windows(self, tokens: Ints) -> Ints:
        if len(tokens) and tokens.max() >= self.vocabulary:
            raise UntestableError(
                f"token id {tokens.max()} is outside the key's vocabulary of {self.vocabulary}. "
                "Check that tokenizer and vocab_size belong to the model that generated the text."
            )
        return super().windows(tokens)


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


class PermutedGreenListKey(GreenListKey):
    """The green list is the start of torch's `randperm(vocabulary)` under the window's seed."""

    device: DeviceName

    def scores(self, windows: Ints, seeds: Unsigned) -> Bools:
        device = open_device(self.device)
        return device.green(seeds, windows[:, -1], self.vocabulary, self.green_count)

    def green_list(self, seed: int) -> Ints:
        return open_device(self.device).permutation(seed, self.vocabulary, self.green_count)

    def effective(self, seeds: Unsigned) -> Unsigned:
        return seeds & open_device(self.device).seed_mask
