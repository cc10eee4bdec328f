"""The forms of a text that keys are tested on, each with the way back to the input."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from wmtrace.characters import undisguise
from wmtrace.core.edits import Edited
from wmtrace.detectors.keyed import TokenView
from wmtrace.detectors.layout import (
    plain_letters,
    rejoin_lines,
    restore_markdown,
    straighten_quotes,
)
from wmtrace.dialects.base import Key
from wmtrace.tokens.chunks import TextTokenizer, Tokenized

_WINDOWS_LINE_END = re.compile("\r\n?")
_NEXT_WORD = re.compile(r"\s*(\S+)")
_LINE_ENDS = re.compile(r"\s*\n")
# An unlikely guess takes little of the others' alpha.
_UNLIKELY = 0.25


class Variant(NamedTuple):
    name: str
    edited: Edited
    weight: float = 1.0
    """Variants share alpha in proportion to their weights."""


class Variants:
    """The text as given and, where they differ from it, guesses at the text as it was written."""

    def __init__(self, text: str, prompt: str | None = None) -> None:
        # Editors add these on saving. Models do not, and they would change the tokens.
        plain = Edited(text).apply([(0, 1, "")] if text.startswith("\ufeff") else [])
        plain = plain.substitute(_WINDOWS_LINE_END, "\n") if "\r" in text else plain
        plain = plain.apply([(0, _prompt_end(plain.text, prompt), "")]) if prompt else plain
        self._variants = _variants(plain)
        self._views: dict[TextTokenizer, list[TokenView]] = {}

    def __iter__(self) -> Iterator[Variant]:
        return iter(self._variants)

    def read(self, key: Key) -> list[TokenView]:
        tokenizer = key.text_tokenizer()
        if tokenizer not in self._views:
            total = sum(variant.weight for variant in self._variants)
            self._views[tokenizer] = [_view(each, tokenizer, total) for each in self._variants]
        return self._views[tokenizer]


def _prompt_end(text: str, prompt: str) -> int:
    """Where the answer begins, if the text opens with the prompt's words, and otherwise 0."""
    end = 0
    for word in prompt.split():
        found = _NEXT_WORD.match(text, end)
        if not found or found[1] != word:
            return 0
        end = found.end()
    gap = _LINE_ENDS.match(text, end)  # A space is part of the next token, so it stays.
    return gap.end() if gap and end else end


def _variants(given: Edited) -> list[Variant]:
    cleaned = undisguise(given)
    rejoined = rejoin_lines(plain_letters(cleaned))
    relaid = straighten_quotes(rejoined)
    guesses = [
        Variant("as given", given),
        Variant("cleaned", cleaned),
        Variant("relaid", relaid),
        Variant("relaid", rejoined, _UNLIKELY),  # Some models write curly quotes themselves.
        *(Variant("markdown", guess, _UNLIKELY) for guess in restore_markdown(relaid)),
    ]
    distinct: dict[str, Variant] = {}
    for guess in guesses:
        distinct.setdefault(guess.edited.text, guess)
    return list(distinct.values())


def _view(variant: Variant, tokenizer: TextTokenizer, total_weight: float) -> TokenView:
    tokenized = Tokenized(tokenizer, variant.edited.text)
    place = partial(_place, variant.edited, tokenized)
    factor = total_weight / variant.weight
    return TokenView(variant.name, tokenized.ids, place, bonferroni_factor=factor)


def _place(edited: Edited, tokenized: Tokenized, first: int, stop: int) -> tuple[int, int]:
    start = tokenized.extent(first)[0]
    end = tokenized.extent(stop - 1)[1]
    return edited.source_offset(start), edited.source_offset(end)
