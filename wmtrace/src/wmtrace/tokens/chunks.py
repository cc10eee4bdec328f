"""Tokenising long text in chunks that end where tokens do, to bound memory."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from wmtrace.core import progress
from wmtrace.core.arrays import Ints

CHUNK_CHARACTERS = 2**16
# Best first: before a space between two words, then at the start of a line.
_CUTS = (re.compile(r"(?<=\w)(?= \w)"), re.compile(r"(?<=\S\n)(?=\w)"))

Extent = tuple[int, int]
"""A start and an end, in code points."""


class TextTokenizer(ABC):
    @abstractmethod
    def chunk_ids(self, text: str, start: int, end: int) -> NDArray[np.integer]: ...

    @abstractmethod
    def chunk_extents(self, text: str, start: int, end: int, ids: Ints) -> Ints:
        """The extent of each of the chunk's `ids`, in shape (tokens, 2)."""

    def encode(self, text: str) -> Ints:
        return Tokenized(self, text).ids


class Tokenized:
    """A text's token ids. Their places in the text come on demand."""

    def __init__(self, tokenizer: TextTokenizer, text: str) -> None:
        self._tokenizer, self._text = tokenizer, text
        self._chunks: list[Extent] = []
        parts: list[NDArray[np.integer]] = []
        for start, end in chunk_bounds(text):
            self._chunks.append((start, end))
            parts.append(tokenizer.chunk_ids(text, start, end))
        self._first_tokens = [0, *accumulate(map(len, parts))]
        self._latest: tuple[int, Ints] = (-1, np.empty((0, 2), dtype=np.int64))
        self.ids: Ints = np.concatenate(parts, dtype=np.int64)

    def extent(self, index: int) -> Extent:
        """Where one token lies. Fastest in ascending order."""
        chunk = bisect_right(self._first_tokens, index) - 1
        first, stop = self._first_tokens[chunk : chunk + 2]
        if chunk != self._latest[0]:
            ids = self.ids[first:stop]
            self._latest = (
                chunk,
                self._tokenizer.chunk_extents(self._text, *self._chunks[chunk], ids),
            )
        start, end = self._latest[1][index - first].tolist()
        return start, end


def chunk_bounds(text: str) -> Iterator[Extent]:
    """Even an empty text has one chunk."""
    start = 0
    while len(text) - start > 2 * CHUNK_CHARACTERS:
        progress.report("Tokenising", start, len(text))
        earliest, latest = start + CHUNK_CHARACTERS, start + 2 * CHUNK_CHARACTERS
        cuts = (pattern.search(text, earliest, latest) for pattern in _CUTS)
        end = next((cut.start() for cut in cuts if cut), latest)
        yield start, end
        start = end
    yield start, len(text)
