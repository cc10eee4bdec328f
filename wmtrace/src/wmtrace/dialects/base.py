"""The interface behind which every statistical dialect sits."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from wmtrace.core.arrays import Bools, Floats, Ints, Unsigned
from wmtrace.core.errors import UntestableError
from wmtrace.core.secrecy import SECRET_FIELDS, Secret
from wmtrace.dialects.families.engine_rules import EngineRule
from wmtrace.stats.nulls import Null
from wmtrace.tokens.chunks import TextTokenizer
from wmtrace.tokens.model_files import model_facts
from wmtrace.tokens.subwords import SubwordTokenizer, load_tokenizer


class Inflation(NamedTuple):
    """The choices of `Key.key_inflation` for one kind of seed."""

    with_tokenizer: float
    """Common words then weigh little, so keys differ less. Chosen by benchmarks/calibration.py."""
    without: float


NO_INFLATION = Inflation(1, 1)
ONE_TOKEN_INFLATION = Inflation(1.5, 3)
SELFHASH_INFLATION = Inflation(3, 10)
CONTEXT_FREE_INFLATION = Inflation(3, 50)
OWN_HASH_INFLATION = Inflation(10, 50)


def _exact_integer(value: object) -> object:
    if isinstance(value, bool | float):  # A float above 2**53 has already lost digits.
        raise ValueError("must be a whole number, in quotes if it is large")
    return value


Integer = Annotated[int, BeforeValidator(_exact_integer)]
Int64 = Annotated[Integer, Field(ge=-(2**63), lt=2**63)]
Seed = Annotated[Integer, Field(ge=-(2**63), lt=2**64)]
Width = Annotated[Integer, Field(ge=1, le=1024)]
Share = Annotated[float, Field(gt=0, lt=1)]
Bias = Annotated[float, Field(allow_inf_nan=False)]


Logits = NDArray[np.float32]


class KeySpec(BaseModel):
    """One table of a keyring. A subclass is a dialect."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )

    dialect: ClassVar[str]
    reads_token_ids: ClassVar[bool] = False
    ignored_fields: ClassVar[frozenset[str]] = frozenset()
    """Accepted so that the engine's configuration can be pasted whole. They change no score."""

    @classmethod
    def spell_out(cls, fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """The fields that pasted settings stand for. Relative paths start from `folder`."""
        return {name: value for name, value in fields.items() if name not in cls.ignored_fields}

    @classmethod
    @abstractmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        """The fields that make up a new random key."""

    @property
    @abstractmethod
    def published(self) -> bool:
        """Whether the secret is an engine's default or a documented example."""

    def given_fields(self) -> dict[str, Any]:
        """The fields that were set, secrets included."""
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def replace(self, **fields: Any) -> Self:
        """A key with other fields. Unlike `model_copy`, it keeps no table that this one built."""
        return self.model_validate(self.given_fields() | fields)

    @classmethod
    def secret_field(cls) -> str:
        """The name of the first secret."""
        return next(name for name in cls.model_fields if name in SECRET_FIELDS)

    def secret_values(self) -> list[Secret]:
        values = (getattr(self, name, None) for name in SECRET_FIELDS)
        return [value for value in values if value is not None]

    def __repr_args__(self) -> tuple[()]:
        return ()  # Keeps secrets out of logs and tracebacks.


class GpuGuess(NamedTuple):
    models: tuple[str, ...]
    """The known models that draw alike under this key."""
    key: "Key"
    approximate_key: "Key"
    """Several times as fast, and wrong for a rare token. It only chooses among guesses."""


class Key(KeySpec):
    """A statistical dialect: its fields, and how it scores a token.

    A *window* is a scored token, last, with the tokens that it depends on before it.
    """

    counts_green_tokens: ClassVar[bool] = False

    @property
    @abstractmethod
    def context_length(self) -> int:
        """How many tokens come before the scored one in a window."""

    @property
    @abstractmethod
    def null(self) -> Null: ...

    @abstractmethod
    def text_tokenizer(self) -> TextTokenizer: ...

    @abstractmethod
    def seeds(self, windows: Ints) -> Unsigned:
        """Each window's effective seed. Equal seed and equal token must mean equal score."""

    @abstractmethod
    def scores(self, windows: Ints, seeds: Unsigned) -> Floats | NDArray[np.uint8] | Bools:
        """Each window's score. Watermarked text scores higher."""

    @cached_property
    def key_inflation(self) -> float:
        """A factor on adjusted p-values, for dialects whose seeds recur in every text.

        An unlucky key of that kind favours common word pairs, and so all ordinary text, however
        true its p-values are on average over keys. See docs/RESEARCH.md.
        """
        return self.inflation.without

    @property
    def inflation(self) -> Inflation:
        by_context = {0: CONTEXT_FREE_INFLATION, 1: ONE_TOKEN_INFLATION}
        return by_context.get(self.context_length, NO_INFLATION)

    @property
    def unsorted_windows(self) -> float:
        """Up to this many windows are scored faster as they come than by seed, each pair once."""
        return 0 if self.counts_green_tokens else math.inf

    @property
    def guessed_setting(self) -> str | None:
        """A guessed setting that would make "no evidence" unreliable, with the remedy."""
        return None

    @property
    def gpu_guesses(self) -> tuple[GpuGuess, ...]:
        """The keys to test in place of this one, if the GPU matters and is not named."""
        return ()

    @property
    def engine_rule(self) -> EngineRule | None:
        """How the engine's own detector decides by default, if it does."""
        return None

    def windows(self, tokens: Ints) -> Ints:
        """One row for each token that can be scored, ending with the last token."""
        if len(tokens) <= self.context_length:
            return np.empty((0, self.context_length + 1), dtype=np.int64)
        # What sliding_window_view returns, without the checks that cost a tenth of a short text.
        shape = (len(tokens) - self.context_length, self.context_length + 1)
        return np.ndarray(shape, np.int64, np.ascontiguousarray(tokens), strides=(8, 8))

    def candidate_windows(self, history: Sequence[int] | Ints, candidates: Ints) -> Ints:
        """One row for each token that might follow `history`."""
        windows = np.empty((len(candidates), self.context_length + 1), dtype=np.int64)
        windows[:, :-1] = history[len(history) - self.context_length :]
        windows[:, -1] = candidates
        return windows

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        """Which windows the engine's own detector counts."""
        return np.ones(len(windows), dtype=np.bool_)


class EngineKey(Key):
    """A key for a real model's tokens."""

    reads_token_ids: ClassVar[bool] = True

    tokenizer: Annotated[str, Field(min_length=1)] | None = None
    proxy_model: Annotated[str, Field(min_length=1)] | None = None
    vocab_size: Annotated[Integer, Field(ge=2, le=2**24)] | None = None

    @cached_property
    def key_inflation(self) -> float:
        try:
            self.text_tokenizer()
        except UntestableError:  # Token ids are then weighted without their spellings.
            return self.inflation.without
        return self.inflation.with_tokenizer

    def text_tokenizer(self) -> SubwordTokenizer:
        if self.tokenizer is None:
            raise UntestableError(
                "the key names no tokenizer. Set tokenizer to the model's hub name, its folder "
                "or its tokenizer.json."
            )
        return load_tokenizer(self.tokenizer)

    def mark(self, history: Ints, logits: Logits) -> None:
        """Change `logits`, in place, so that the token drawn after `history` carries the mark."""
        if len(history) >= self.context_length:
            self.mark_after_context(history, logits)

    @abstractmethod
    def mark_after_context(self, history: Ints, logits: Logits) -> None:
        """The family's rule for `mark`, given a history of at least `context_length` tokens."""

    def all_but_leading_bos(self, tokens: Ints, windows: Ints) -> Bools:
        """For engines that drop one leading BOS token, and with it the first window."""
        counted = np.ones(len(windows), dtype=np.bool_)
        counted[0] = tokens[0] != model_facts(self.tokenizer).bos_token_id
        return counted
