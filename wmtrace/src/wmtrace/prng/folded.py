"""Multiplication modulo 2**64 - 1, as the original green list seeds its generator."""

import numpy as np
from numba import njit

from wmtrace.core.arrays import MASK32, MASK64, Ints, Unsigned

_HALF = np.uint64(32)
_LOW = np.uint64(MASK32)
_MODULUS = np.uint64(MASK64)


@njit(cache=True, nogil=True)
def folded_products(key: np.uint64, factors: Ints) -> Unsigned:
    """`factors` are below 2**32. A carry out of bit 63 re-enters at bit 0."""
    products = np.empty(len(factors), np.uint64)
    for place in range(len(factors)):
        low = np.uint64(factors[place]) * (key & _LOW)
        high = np.uint64(factors[place]) * (key >> _HALF)
        total = low + (high << _HALF | high >> _HALF)
        total += np.uint64(total < low)
        products[place] = total + np.uint64(total == _MODULUS)
    return products
