"""lm-watermarking's functions from a context to a seed, which it calls PRFs.

Each takes one context a row, and gives the engine's value mod 2**64 - 1. Products of arrays
wrap at 64 bits, as torch's do.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import MASK32, MASK64, Ints, Unsigned
from wmtrace.dialects.families.lefthash import lefthash_seeds
from wmtrace.dialects.families.selfhash import (
    TABLE_SIZE,
    selfhash_seeds,
    signed_seeds,
    token_hashes,
)
from wmtrace.prng.devices import open_cpu

_TABLE_SEED = 2971215073


class SeedingFunction(NamedTuple):
    seeds: Callable[[Ints, int], Unsigned]
    """From contexts and the key."""
    selects: bool = False
    """Whether it picks a token or two from the context, so that its seeds recur in all text."""


@cache
def _table() -> Ints:
    # The engine builds this table on the CPU, wherever the model runs.
    return token_hashes(open_cpu(), _TABLE_SEED, TABLE_SIZE)


def _times(key: int, values: Ints) -> Ints:
    return (values.view(np.uint64) * np.uint64(key & MASK64)).view(np.int64)


def _hashed(key: int, tokens: Ints) -> Ints:
    return _table()[_times(key, tokens) % TABLE_SIZE]


def _additive(contexts: Ints, key: int) -> Unsigned:
    return lefthash_seeds(key, contexts.sum(axis=1))


def _multiplicative(contexts: Ints, key: int) -> Unsigned:
    return (contexts.prod(axis=1).astype(object) * key % MASK64).astype(np.uint64)


def _position(contexts: Ints, key: int) -> Unsigned:
    return signed_seeds(_times(key, contexts @ np.arange(1, contexts.shape[1] + 1)))


def _noncommutative(contexts: Ints, key: int) -> Unsigned:
    state = _times(key, np.ones(len(contexts), dtype=np.int64))
    for tokens in contexts.T:
        state = state * _table()[state * tokens % TABLE_SIZE] & MASK32
    return signed_seeds(state)


def _least_token(contexts: Ints, key: int) -> Unsigned:
    return lefthash_seeds(key, contexts.min(axis=1))


def _every_other(contexts: Ints, key: int) -> Unsigned:
    return signed_seeds(_hashed(key, contexts[:, ::2]).prod(axis=1))


def _first(contexts: Ints, key: int) -> Unsigned:
    return signed_seeds(_hashed(key, contexts[:, 0]))


def _first_and_last(contexts: Ints, key: int) -> Unsigned:
    return signed_seeds(_hashed(key, contexts[:, [0, -1]]).prod(axis=1))


def _least_hash(contexts: Ints, key: int) -> Unsigned:
    return signed_seeds(_hashed(key, contexts).min(axis=1))


def _least_pair(contexts: Ints, key: int) -> Unsigned:
    return signed_seeds(np.sort(_hashed(key, contexts), axis=1)[:, :2].prod(axis=1))


def _least_with_last(contexts: Ints, key: int) -> Unsigned:
    return selfhash_seeds(contexts % TABLE_SIZE, _table(), key)


SEEDING_FUNCTIONS = {
    "additive_prf": SeedingFunction(_additive),
    "multiplicative_prf": SeedingFunction(_multiplicative),
    "position_prf": SeedingFunction(_position),
    "noncomm_prf": SeedingFunction(_noncommutative),
    "minfunc_prf": SeedingFunction(_least_token, selects=True),
    "simple_skip_prf": SeedingFunction(_every_other, selects=True),
    "skipgram_prf": SeedingFunction(_first, selects=True),
    "anchored_skipgram_prf": SeedingFunction(_first_and_last, selects=True),
    "minhash_prf": SeedingFunction(_least_hash, selects=True),
    "minskipgram_prf": SeedingFunction(_least_pair, selects=True),
    "anchored_minhash_prf": SeedingFunction(_least_with_last, selects=True),
}
