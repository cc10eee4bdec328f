"""SynthID-Text's linear congruential hash, and the two ways to draw a bit from it."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wmtrace.core.arrays import Bools, Ints

MULTIPLIER = 6364136223846793005


@njit(inline="always")
def _step(state: int, value: int) -> int:
    return (state + value) * MULTIPLIER + 1  # Wraps as a signed 64-bit integer.


@njit(cache=True, nogil=True)
def context_hashes(first_hash: int, windows: Ints) -> Ints:
    """The hash of all but the last token of each row."""
    hashes = np.empty(len(windows), np.int64)
    for row in range(len(windows)):
        state = first_hash
        for column in range(windows.shape[1] - 1):
            state = _step(state, windows[row, column])
        hashes[row] = state
    return hashes


@njit(cache=True, nogil=True)
def table_bits(contexts: Ints, tokens: Ints, keys: Ints, table: Bools) -> NDArray[np.uint8]:
    """g-values, one row for each key, looked up in a table."""
    size = len(table)
    bits = np.empty((len(keys), len(tokens)), np.uint8)
    for i in range(len(tokens)):
        ngram = _step(contexts[i], tokens[i])
        for layer in range(len(keys)):
            state = _step(ngram, keys[layer])
            index = state % size if size & (size - 1) else state & (size - 1)
            bits[layer, i] = table[np.uint64(index)]
    return bits


@njit(cache=True, nogil=True)
def hashed_bits(contexts: Ints, tokens: Ints, keys: Ints) -> NDArray[np.uint8]:
    """g-values, one row for each key, from twelve more rounds of the hash."""
    bits = np.empty((len(keys), len(tokens)), np.uint8)
    for layer in range(len(keys)):
        for i in range(len(tokens)):
            state = _step(_step(contexts[i], tokens[i]), keys[layer])
            for _ in range(12):
                state = _step(state, 1) >> 5
            bits[layer, i] = (state >> 30) & 1
    return bits


@njit(cache=True, nogil=True)
def engine_mask(previous: Ints, history: int, tokens: Ints, end_token: int) -> Bools:
    """Windows before the first `end_token` whose context is not among the last `history`."""
    counted = np.zeros(len(previous), np.bool_)
    unscored = len(tokens) - len(previous)
    for place in range(len(tokens)):
        if tokens[place] == end_token:
            break
        i = place - unscored
        if i >= 0:
            counted[i] = previous[i] < 0 or i - previous[i] > history
    return counted
