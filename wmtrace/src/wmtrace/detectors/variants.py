"""The forms of a text that keys are tested on, each with the way back to the input."""

import re
from functools import partial
from typing import NamedTuple

from wmtrace.characters import undisguise
from wmtrace.core.edits import Edited
from wmtrace.detectors.keyed import TokenView
from wmtrace.dialects.base import Key
from wmtrace.tokens.chunks import TextTokenizer, Tokenized

_WINDOWS_LINE_END = re.compile("\r\n?")


class Variant(NamedTuple):
    name: str
    edited: Edited
    weight: float = 1.0
    """Variants share alpha in proportion to their weights."""


class Variants:
    """The text as given and, if character tricks may have changed it, as it was before."""

    def __init__(self, text: str) -> None:
        # Editors add these on saving. Models do not, and they would change the tokens.
        plain = Edited(text).apply([(0, 1, "")] if text.startswith("\ufeff") else [])
        plain = plain.substitute(_WINDOWS_LINE_END, "\n") if "\r" in text else plain
        self._variants = [Variant("as given", plain)]
        cleaned = undisguise(plain)
        if cleaned.text != plain.text:
            self._variants.append(Variant("cleaned", cleaned))
        self._views: dict[TextTokenizer, list[TokenView]] = {}

    def read(self, key: Key) -> list[TokenView]:
        tokenizer = key.text_tokenizer()
        if tokenizer not in self._views:
            total = sum(variant.weight for variant in self._variants)
            self._views[tokenizer] = [_view(each, tokenizer, total) for each in self._variants]
        return self._views[tokenizer]


def _view(variant: Variant, tokenizer: TextTokenizer, total_weight: float) -> TokenView:
    tokenized = Tokenized(tokenizer, variant.edited.text)
    place = partial(_place, variant.edited, tokenized)
    factor = total_weight / variant.weight
    return TokenView(variant.name, tokenized.ids, place, bonferroni_factor=factor)


def _place(edited: Edited, tokenized: Tokenized, first: int, stop: int) -> tuple[int, int]:
    start = tokenized.extent(first)[0]
    end = tokenized.extent(stop - 1)[1]
    return edited.source_offset(start), edited.source_offset(end)
