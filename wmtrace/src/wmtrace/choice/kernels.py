"""The loops over tokens that the model-free predictor needs."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wmtrace.choice.features import LONGEST_REPEAT, NEIGHBOURS
from wmtrace.core.arrays import Floats, Ints

# As far back as the fitted texts reach. It also makes a class depend on nearby text only.
_REPEAT_REACH = 256
_SLOTS = 2048


@njit(cache=True, nogil=True)
def repeat_lengths(tokens: Ints) -> NDArray[np.uint8]:
    """How many tokens, ending with each one, have just occurred. A few collisions do no harm."""
    lengths = np.zeros(len(tokens), np.uint8)
    latest = np.zeros((LONGEST_REPEAT, _SLOTS), np.int32)  # One past where an n-gram last ended.
    for end in range(len(tokens)):
        state = 0
        length = 0
        for back in range(min(LONGEST_REPEAT, end + 1)):
            token = tokens[np.uint64(end - back)]
            state = (state + token + 1) * 6364136223846793005
            slot = np.uint64((state >> 40) & (_SLOTS - 1))
            earlier = latest[back, slot] - 1
            latest[back, slot] = end + 1
            # Without branches, as no processor can predict these.
            is_near = (earlier >= 0) & (end - earlier <= _REPEAT_REACH)
            is_same = tokens[np.uint64(max(earlier - back, 0))] == token
            length += is_near & is_same & (length == back)
        lengths[end] = length
    return lengths


@njit(cache=True, nogil=True)
def summed_effects(
    tokens: Ints, by_token: NDArray[np.float32], by_repeat: Floats, intercept: float
) -> Floats:
    """Each token's log-odds, from its neighbours. Ids past the table take its last row."""
    sums = np.full(len(tokens) + len(NEIGHBOURS), intercept)
    repeats = repeat_lengths(tokens)
    # Unsigned indices spare Numba's check for negative ones.
    for place in range(len(tokens)):
        row = np.uint64(min(tokens[place], len(by_token) - 1))
        for column in range(len(NEIGHBOURS)):
            effect = by_token[row, column] + by_repeat[repeats[place], column]
            sums[np.uint64(place + column)] += effect
    return sums[-NEIGHBOURS[0] :][: len(tokens)]


@njit(cache=True, nogil=True)
def classify(log_odds: Floats, edges: Floats) -> NDArray[np.uint8]:
    """`edges.searchsorted(log_odds)`, whose unpredictable branches take ten times as long."""
    classes = np.zeros(len(log_odds), np.uint8)
    for edge in edges:
        for place in range(len(log_odds)):
            classes[place] += log_odds[place] > edge
    return classes
