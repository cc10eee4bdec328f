"""The seed of the original green list: the key times the previous token."""

import numpy as np

from wmtrace.core.arrays import MASK64, Ints, Unsigned


def lefthash_seeds(key: int, tokens: Ints) -> Unsigned:
    """key * token mod 2**64 - 1."""
    from wmtrace.prng.folded import folded_products

    return folded_products(np.uint64(key % MASK64), np.array(tokens))
