"""How a key's scores become points. A key's family and null decide, and never its dialect."""

import weakref
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wmtrace.choice.fitted import fitted
from wmtrace.core.arrays import Bools, Floats, Ints, Unsigned
from wmtrace.dialects.base import Key
from wmtrace.dialects.families.green_list import GreenListKey
from wmtrace.dialects.families.synthid import SynthIdKey
from wmtrace.dialects.toy import ToyKey
from wmtrace.dialects.transformers_synthid import TransformersSynthId
from wmtrace.stats import likelihoods
from wmtrace.stats.likelihoods import Likelihoods, Outcomes
from wmtrace.stats.nulls import Exponentials
from wmtrace.stats.points import EqualPoints, PointTable, WeightedPoints

Observed = tuple[Floats | NDArray[np.uint8] | Bools, Outcomes]


class PointRule(NamedTuple):
    observe: Callable[..., Observed]
    """From the key, windows and their seeds to each window's score and outcome."""
    table: PointTable


# By identity: comparing keys would compare the tables that they have built.
_rules: dict[int, PointRule] = {}


def point_rule(key: Key) -> PointRule:
    if id(key) not in _rules:
        _rules[id(key)] = _choose_rule(key)
        weakref.finalize(key, _rules.pop, id(key), None)
    return _rules[id(key)]


def _choose_rule(key: Key) -> PointRule:
    null = key.null
    if isinstance(null, Exponentials):
        return PointRule(_observe_gumbel, _gumbel_points(null.second_share))
    if isinstance(key, GreenListKey):
        return PointRule(_observe_count, _green_points(null.rate, key.green_bias))
    if isinstance(key, SynthIdKey):
        if (law := _tournament_law(key)) is None:
            return PointRule(_observe_count, EqualPoints(key.measured_null))
        return PointRule(_observe_tournament, _weighted(likelihoods.tournament_likelihoods(law)))
    marked_rate = key.marked_rate if isinstance(key, ToyKey) else None
    return PointRule(_observe_count, EqualPoints(null, marked_rate))


def _tournament_law(key: SynthIdKey) -> Floats | None:
    """The law of an unmarked token's outcome, if it is known exactly."""
    # DeepMind's hash links the layers: some keys have a fifth more variance than fair coins.
    if not isinstance(key, TransformersSynthId) or not key.layers_are_independent:
        return None
    if key.sampling_table_size.bit_count() > 1:
        return None
    # Counted over the whole table: 65,536 coins are too few to pass for fair in a long text.
    sums = np.zeros(key.sampling_table_size, dtype=np.uint8)
    weights = likelihoods.layer_weights(len(key.keys))
    for g_values, weight in zip(key.g_values_of_every_hash(), weights, strict=True):
        sums += g_values * weight
    return np.bincount(sums) / len(sums)


@lru_cache(maxsize=64)
def _gumbel_points(second_share: float) -> PointTable:
    return _weighted(likelihoods.gumbel_likelihoods(second_share))


@lru_cache(maxsize=64)
def _green_points(rate: float, bias: float) -> PointTable:
    return _weighted(likelihoods.green_likelihoods(rate, bias))


def _weighted(laws: Likelihoods) -> PointTable:
    return WeightedPoints(laws, fitted().mixtures, fitted().typical)


def _observe_count(key: Key, windows: Ints, seeds: Unsigned) -> Observed:
    scores = key.scores(windows, seeds)
    return scores, scores.astype(np.uint8)


def _observe_gumbel(key: Key, windows: Ints, seeds: Unsigned) -> Observed:
    scores = np.asarray(key.scores(windows, seeds), dtype=np.float64)
    return scores, likelihoods.gumbel_outcomes(scores)


def _observe_tournament(key: SynthIdKey, windows: Ints, seeds: Unsigned) -> Observed:
    g_values = key.g_values(seeds, np.array(windows[:, -1]))  # (layers, windows)
    weighted = g_values * likelihoods.layer_weights(len(key.keys))[:, None]
    return g_values.sum(axis=0, dtype=np.uint8), weighted.sum(axis=0, dtype=np.uint8)
