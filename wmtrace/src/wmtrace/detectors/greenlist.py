"""The toy dialects' green list, one word at a time."""

from collections.abc import Sequence

import numpy as np

from wmtrace.core.contracts import require
from wmtrace.dialects.toy import green_words
from wmtrace.stats.repeats import fingerprint_rows
from wmtrace.tokens.words import word_id


def is_green(key: bytes | str, context: Sequence[str], word: str, gamma: float) -> bool:
    """Whether `word` is green after `context`. With no context, this is unigram-toy's colour."""
    require(0 < gamma < 1, "gamma must lie strictly between 0 and 1")
    secret = key.encode() if isinstance(key, str) else key
    window = np.array([[*map(word_id, context), word_id(word)]], dtype=np.int64)
    return bool(green_words(secret, fingerprint_rows(window[:, :-1]), window[:, -1], gamma)[0])
