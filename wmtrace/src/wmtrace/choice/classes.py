"""Sorting tokens into choice classes, with or without a proxy model."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wmtrace.choice.features import NEIGHBOURS, proxy_features, spelling_features
from wmtrace.choice.fitted import fitted
from wmtrace.core.arrays import Floats, Ints
from wmtrace.core.errors import UntestableError, WMTraceError
from wmtrace.core.extras import require_extra
from wmtrace.tokens.subwords import SubwordTokenizer, load_tokenizer

Classes = NDArray[np.uint8]
Weights = Literal["equal", "repeats", "tokens", "proxy"]

MOST_PROXY_TOKENS = 20_000
"""A proxy reads no further into one text. The rest is weighted without it."""


class Choices(NamedTuple):
    classes: Classes
    """One for each token."""
    weights: Weights
    """What they were judged from."""


def judge_choices(
    tokens: Ints, tokenizer: str | None, proxy_model: str | None = None, prompt: str | None = None
) -> Choices:
    """No secret is an argument, so the classes cannot depend on one."""
    forecasts = None
    if proxy_model and len(tokens):
        read = tokens[:MOST_PROXY_TOKENS].tobytes()
        forecasts = proxy_forecasts(read, tokenizer, proxy_model, prompt)
    return choices_given(forecasts, tokens, tokenizer, prompt)


def choices_given(
    forecasts: Floats | None, tokens: Ints, tokenizer: str | None, prompt: str | None
) -> Choices:
    """`forecasts` are a proxy's, of the first tokens."""
    from wmtrace.choice.kernels import classify

    log_odds = _model_free_log_odds(tokens, tokenizer, prompt)
    weights: Weights = "tokens" if _vocabulary(tokenizer).tokenizer else "repeats"
    if forecasts is not None:
        read = slice(len(forecasts))
        log_odds[read] = _predict(proxy_features(forecasts, log_odds[read], prompted=bool(prompt)))
        weights = "proxy"
    return Choices(classify(log_odds, fitted().class_edges), weights)


def _model_free_log_odds(tokens: Ints, tokenizer: str | None, prompt: str | None) -> Floats:
    vocabulary = _vocabulary(tokenizer)
    if prompt and vocabulary.tokenizer:  # What an answer copies from its prompt was no choice.
        context = vocabulary.tokenizer.encode(prompt)
        return vocabulary.log_odds(np.concatenate([context, tokens]))[len(context) :]
    return vocabulary.log_odds(np.ascontiguousarray(tokens))


@lru_cache(maxsize=4)  # Keys that share a tokenizer, and the page's drawing, share one reading.
def proxy_forecasts(tokens: bytes, tokenizer: str | None, model: str, prompt: str | None) -> Floats:
    if tokenizer is None:
        raise UntestableError("proxy_model reads text, so the key needs its tokenizer. Set it.")
    try:
        require_extra("generate")
    except WMTraceError as missing:
        raise UntestableError(f"the key has a proxy_model, and {missing}") from None
    from wmtrace.choice.proxy import load_proxy

    spell = load_tokenizer(tokenizer).token_bytes
    ids = np.frombuffer(tokens, dtype=np.int64).tolist()
    return load_proxy(model).forecast([spell(token) for token in ids], prompt)


def _predict(inputs: Floats) -> Floats:
    hidden, output = fitted().hidden_layer, fitted().output_layer
    return np.tanh(inputs @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1]


class _Vocabulary:
    """Each token's effect on its neighbours, worked out when the token is first met."""

    def __init__(self, tokenizer: SubwordTokenizer | None) -> None:
        self.tokenizer = tokenizer
        size = len(tokenizer) if tokenizer else 0
        self._effects = np.full((size + 1, len(NEIGHBOURS)), np.nan, dtype=np.float32)
        self._effects[size] = 0  # For unknown ids: the effects are centred on an average token's.

    def log_odds(self, tokens: Ints) -> Floats:
        from wmtrace.choice.kernels import summed_effects

        sums = summed_effects(tokens, self._effects, fitted().coefficients, fitted().intercept)
        if self.tokenizer and math.isnan(sums.sum()):
            unmet = np.isnan(self._effects.take(tokens, axis=0, mode="clip")[:, 0])
            if unmet.any():  # Another thread may have met them since.
                self._meet(np.unique(tokens[unmet]).tolist(), self.tokenizer)
            return self.log_odds(tokens)
        return sums

    def _meet(self, tokens: list[int], tokenizer: SubwordTokenizer) -> None:
        words = fitted().words
        rows = [spelling_features(token, tokenizer.token_bytes(token), words) for token in tokens]
        self._effects[tokens] = fitted().coefficients[rows].sum(axis=1)


@lru_cache(maxsize=8)
def _vocabulary(tokenizer: str | None) -> _Vocabulary:
    try:
        return _Vocabulary(load_tokenizer(tokenizer) if tokenizer else None)
    except UntestableError:  # Token ids can be tested without their tokenizer.
        return _Vocabulary(None)
