"""The toy dialects' tokens: ASCII words, without regard to case."""

import hashlib
import re
from functools import lru_cache

import numpy as np

from wmtrace.core.arrays import Ints
from wmtrace.tokens.chunks import chunk_bounds

# Whole words in any script, so that "café" is skipped and does not count as "caf".
WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=2**17)
def word_id(word: str) -> int:
    digest = hashlib.blake2b(word.lower().encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


class WordTokenizer:
    def encode(self, text: str) -> Ints:
        parts = [
            np.fromiter(map(word_id, filter(str.isascii, WORD.findall(text, start, end))), np.int64)
            for start, end in chunk_bounds(text)
        ]
        return np.concatenate(parts)


WORDS = WordTokenizer()
