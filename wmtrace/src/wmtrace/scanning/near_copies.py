"""Which matches are near copies of each other. What they share matches a key in all or in none."""

from collections.abc import Iterable
from typing import TypedDict

import numpy as np

from wmtrace.core.arrays import Unsigned
from wmtrace.prng.hashes import splitmix

# About five tokens, which is what most schemes score at once. Bytes need no spaces between words.
_SHINGLE_WORDS = 3
_SKETCH_SIZE = 64
# Unrelated prose shares next to nothing at that length, and a form letter a third or more.
_LEAST_SHARED = 0.15
_MOST_CHARACTERS = 100_000


class NearCopies(TypedDict):
    documents: int
    """Those that share much of their text with another."""
    groups: int
    """How many sets they form. Each set is one piece of evidence."""


def sketch(text: str) -> Unsigned:
    """The smallest hashes of the text's 24-byte stretches, which near copies largely share."""
    plain = " ".join(text[:_MOST_CHARACTERS].lower().split()).encode(errors="replace")
    plain = plain.ljust(8 * _SHINGLE_WORDS)
    words = np.ndarray(len(plain) - 7, "<u8", plain, strides=(1,))
    hashes = np.zeros(len(plain) - 8 * _SHINGLE_WORDS + 1, dtype=np.uint64)
    for place in range(0, 8 * _SHINGLE_WORDS, 8):
        hashes = splitmix(hashes ^ words[place : place + len(hashes)])
    return np.unique(hashes)[:_SKETCH_SIZE].copy()


def find_near_copies(texts: Iterable[str]) -> NearCopies:
    """Each text joins the group that earlier held the most of its sketch, if that is enough."""
    sketches = [sketch(text) for text in texts]
    if not sketches:
        return NearCopies(documents=0, groups=0)
    sizes = [len(each) for each in sketches]
    _, firsts, distinct = np.unique(np.concatenate(sketches), True, True)
    first_holders = np.arange(len(sketches)).repeat(sizes)[firsts][distinct]
    groups = np.arange(len(sketches))
    for index, holders in enumerate(np.split(first_holders, np.cumsum(sizes)[:-1])):
        earlier, shared = np.unique(groups[holders[holders < index]], return_counts=True)
        if len(earlier) and shared.max() >= _LEAST_SHARED * len(holders):
            groups[index] = earlier[shared.argmax()]
    members = np.bincount(groups)
    return NearCopies(documents=int(members[members > 1].sum()), groups=int((members > 1).sum()))
