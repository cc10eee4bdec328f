"""How each family's mark changes a token's outcome, by how much choice the model had.

An *outcome* is a small whole number that holds what a token's score says about the mark. A wrong
law for marked text only costs power. The law for unmarked text must be exact.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import Floats

Outcomes = NDArray[np.uint8]

CHOICE_LEVELS = np.array([1, 0.85, 0.58, 0.36, 0.2, 0.1, 0.04, 0.012])
"""Probabilities that the sampler may have given a token. At 1 it had no choice, and no mark."""

_BINS_PER_UNIT = 8
_LAST_BIN = 64
# Early layers of a tournament use up the choice, and leave less of it to later ones.
_FIRST_LAYER_WEIGHT = 8
_LAYERS_PER_E_FOLD = 16
# It gave the most evidence in simulated tournaments of 9 and 30 layers.
_LOG_ODDS_PER_OUTCOME = 0.14


class Likelihoods(NamedTuple):
    unmarked: Floats
    """The probability of each outcome: (outcomes,)."""
    ratios: Floats
    """How much likelier a mark makes it: (choice levels, outcomes)."""


def green_likelihoods(rate: float, bias: float) -> Likelihoods:
    """Red is 0 and green is 1. The token is taken to have had two rivals, equally likely."""
    boost = math.exp(min(max(bias, 0.5), 10))
    rivals_boost = np.array([1, (1 + boost) / 2, boost])  # With no, one and two green rivals.
    rivals_chance = np.array([(1 - rate) ** 2, 2 * rate * (1 - rate), rate**2])
    own = CHOICE_LEVELS[:, None]
    chosen = [
        colour / (own * colour + (1 - own) * rivals_boost) @ rivals_chance for colour in (1, boost)
    ]
    return _normalised(np.array([1 - rate, rate]), np.stack(chosen, axis=1))


def gumbel_outcomes(scores: Floats) -> Outcomes:
    return np.minimum(scores * _BINS_PER_UNIT, _LAST_BIN).astype(np.uint8)


def gumbel_likelihoods(second_share: float) -> Likelihoods:
    """A token of probability p wins with a uniform u for which P(u <= v) = v ** (1 / p).

    A blend of two keys' scores is read as one score of the same quantile.
    """
    edges = np.arange(_LAST_BIN + 1) / _BINS_PER_UNIT
    quantiles = np.append(1 - _blend_survival(edges, second_share), 1.0)
    unmarked = np.diff(quantiles)
    return _normalised(unmarked, np.diff(quantiles ** (1 / CHOICE_LEVELS[:, None])) / unmarked)


def _blend_survival(scores: Floats, share: float) -> Floats:
    """P((1 - share) * X + share * Y > score), for independent standard exponentials."""
    small, large = sorted((share, 1 - share))
    if small == 0:
        return np.exp(-scores)
    if large - small < 1e-6:
        return (1 + 2 * scores) * np.exp(-2 * scores)
    return (large * np.exp(-scores / large) - small * np.exp(-scores / small)) / (large - small)


@lru_cache(maxsize=8)
def layer_weights(layers: int) -> Outcomes:
    """A tournament's outcome is the sum of its g-values, each times its layer's weight."""
    weights = _FIRST_LAYER_WEIGHT * np.exp(-np.arange(layers) / _LAYERS_PER_E_FOLD)
    return weights.round().astype(np.uint8)


def tournament_likelihoods(unmarked: Floats) -> Likelihoods:
    """Each g-value of 1 raises a token's log-odds of winning, which it does with probability p.

    So the ratio levels off at 1 / p: a likely token gains little from many, and seldom has few.
    """
    outcomes = np.arange(len(unmarked))
    gains = _LOG_ODDS_PER_OUTCOME * (outcomes - unmarked @ outcomes)
    # MacKay's correction, so that the chance of winning is still about p on average.
    stretch = math.sqrt(1 + math.pi / 8 * (unmarked @ gains**2))
    odds_against = (1 / CHOICE_LEVELS - 1) ** stretch
    return _normalised(unmarked, 1 / (1 + np.outer(odds_against, np.exp(-gains))))


def _normalised(unmarked: Floats, ratios: Floats) -> Likelihoods:
    return Likelihoods(unmarked, ratios / (ratios @ unmarked)[:, None])
