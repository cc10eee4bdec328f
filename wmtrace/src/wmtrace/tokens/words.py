"""The toy dialects' tokens: ASCII words, without regard to case."""

import hashlib
import re
from functools import lru_cache

import numpy as np

from wmtrace.core.arrays import Ints
from wmtrace.tokens.chunks import TextTokenizer

# Whole words in any script, so that "café" is skipped and does not count as "caf".
WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=2**17)
def word_id(word: str) -> int:
    digest = hashlib.blake2b(word.lower().encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


class WordTokenizer(TextTokenizer):
    def chunk_ids(self, text: str, start: int, end: int) -> Ints:
        words = filter(str.isascii, WORD.findall(text, start, end))
        return np.fromiter(map(word_id, words), np.int64)

    def chunk_extents(self, text: str, start: int, end: int, ids: Ints) -> Ints:
        words = WORD.finditer(text, start, end)
        return np.array([word.span() for word in words if word[0].isascii()], dtype=np.int64)


WORDS = WordTokenizer()
