"""The seed that transformers and lm-watermarking share, each with its own table."""

from functools import lru_cache

import numpy as np

from wmtrace.core.arrays import MASK64, Ints, Unsigned
from wmtrace.dialects.base import OWN_HASH_INFLATION, SELFHASH_INFLATION, Inflation
from wmtrace.prng.devices import Device

TABLE_SIZE = 1_000_003


@lru_cache(maxsize=64)  # A search for the right settings asks for each table many times.
def token_hashes(generator: Device, seed: int, vocabulary: int) -> Ints:
    """H(x) = T[x mod 1000003] + 1 for each token, where T is `randperm(1000003)`."""
    entries = generator.permutation(seed, TABLE_SIZE, min(vocabulary, TABLE_SIZE))
    return np.resize(entries + 1, vocabulary)


def selfhash_seeds(windows: Ints, hashes: Ints, key: int) -> Unsigned:
    """min over x in the window of key * H(x) * H(last), as int64, then mod 2**64 - 1."""
    hashed = hashes[windows].view(np.uint64)
    products = hashed * (hashed[:, -1:] * np.uint64(key & MASK64))
    return signed_seeds(products.view(np.int64).min(axis=1))


def signed_seeds(values: Ints) -> Unsigned:
    """Each value mod 2**64 - 1."""
    return (values - (values < 0)).view(np.uint64)


def selfhash_inflation(width: int) -> Inflation:
    """Some windows are seeded by their own token alone, so common words matter as well as pairs.

    At width 1 all are.
    """
    return OWN_HASH_INFLATION if width == 1 else SELFHASH_INFLATION
