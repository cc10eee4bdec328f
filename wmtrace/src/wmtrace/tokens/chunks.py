"""Cutting long text where tokenizers cut it too, to bound memory."""

import re
from collections.abc import Iterator

from wmtrace.core import progress

CHUNK_CHARACTERS = 2**16
# Best first: before a space between two words, then at the start of a line.
_CUTS = (re.compile(r"(?<=\w)(?= \w)"), re.compile(r"(?<=\S\n)(?=\w)"))


def chunk_bounds(text: str) -> Iterator[tuple[int, int]]:
    """Start and end of each chunk. Even an empty text has one."""
    start = 0
    while len(text) - start > 2 * CHUNK_CHARACTERS:
        progress.report("Tokenising", start, len(text))
        earliest, latest = start + CHUNK_CHARACTERS, start + 2 * CHUNK_CHARACTERS
        cuts = (pattern.search(text, earliest, latest) for pattern in _CUTS)
        end = next((cut.start() for cut in cuts if cut), latest)
        yield start, end
        start = end
    yield start, len(text)
