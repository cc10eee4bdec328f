"""The forms of a text that keys are tested on, each with the way back to the input."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from wmtrace.characters import Rewritten, undisguise
from wmtrace.detectors.keyed import TokenView
from wmtrace.dialects.base import Key
from wmtrace.tokens.chunks import TextTokenizer, Tokenized


class Variant(NamedTuple):
    name: str
    text: str
    source_offset: Callable[[int], int]


class Variants:
    """The text as given and, if character tricks may have changed it, as it was before."""

    def __init__(self, text: str) -> None:
        self._source = text
        # Editors add these on saving. Models do not, and they would change the tokens.
        plain = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self._variants = [Variant("as given", plain, self._source_offset)]
        if earlier := undisguise(plain):
            self._variants.append(Variant("cleaned", earlier.text, partial(self._through, earlier)))
        self._views: dict[TextTokenizer, list[TokenView]] = {}

    def __len__(self) -> int:
        return len(self._variants)

    def read(self, key: Key) -> list[TokenView]:
        tokenizer = key.text_tokenizer()
        if tokenizer not in self._views:
            self._views[tokenizer] = [_read(each, tokenizer) for each in self._variants]
        return self._views[tokenizer]

    def _through(self, rewritten: Rewritten, offset: int) -> int:
        return self._source_offset(rewritten.source_offset(offset))

    def _source_offset(self, offset: int) -> int:
        return self._source.startswith("\ufeff") + offset + bisect_left(self._joined_ends, offset)

    @cached_property
    def _joined_ends(self) -> list[int]:
        """Where each line end that was two characters lies in the plain text."""
        ends = re.finditer("\r\n", self._source.removeprefix("\ufeff"))
        return [end.start() - earlier for earlier, end in enumerate(ends)]


def _read(variant: Variant, tokenizer: TextTokenizer) -> TokenView:
    tokenized = Tokenized(tokenizer, variant.text)
    return TokenView(variant.name, tokenized.ids, partial(_place, variant, tokenized))


def _place(variant: Variant, tokenized: Tokenized, first: int, stop: int) -> tuple[int, int]:
    start, end = tokenized.extent(first)[0], tokenized.extent(stop - 1)[1]
    return variant.source_offset(start), variant.source_offset(end)
