"""Edits that spend a budget: a share of the text. A larger budget repeats a smaller one's edits."""

import random
import re
from collections.abc import Callable, Sequence

from rapidfuzz.distance import Levenshtein

from wmtrace.characters.unicode.lookalikes import TO_CYRILLIC

Edit = Callable[[str, float, Sequence[str], int], str]
"""From a text, a budget, unmarked words to draw on, and a seed."""

_CYRILLIC_TWINS = {code: twin for code, twin in TO_CYRILLIC.items() if chr(code).islower()}


def words_of(text: str) -> list[str]:
    """Each word with the space before it, so that joining them gives the text back."""
    return re.findall(r"\s*\S+", text)


def chosen(count: int, budget: float, seed: int) -> set[int]:
    return set(random.Random(seed).sample(range(count), count)[: round(budget * count)])


def share_changed(before: str, after: str) -> float:
    """Word-level edit distance, as a share of the longer text."""
    return Levenshtein.normalized_distance(before.split(), after.split())


def _word_by_word(change: Callable[[str, str], str]) -> Edit:
    """`change` is given a word and a random unmarked word."""

    def edit(text: str, budget: float, filler: Sequence[str], seed: int) -> str:
        words = words_of(text)
        picked = chosen(len(words), budget, seed)
        others = random.Random(seed + 1).choices(filler, k=len(words))
        pairs = enumerate(zip(words, others, strict=True))
        return "".join(change(word, other) if i in picked else word for i, (word, other) in pairs)

    return edit


def _truncate(text: str, budget: float, filler: Sequence[str], seed: int) -> str:
    words = words_of(text)
    return "".join(words[: round((1 - budget) * len(words))])


def _dilute(text: str, budget: float, filler: Sequence[str], seed: int) -> str:
    """Surround the text until the unmarked words are `budget` of the whole."""
    count = round(len(words_of(text)) * budget / (1 - budget))
    start = random.Random(seed).randrange(len(filler))
    padding = [filler[(start + index) % len(filler)] for index in range(count)]
    before = " ".join(padding[: count // 2])
    before += " " if before and not text[:1].isspace() else ""
    return " ".join([before + text, *padding[count // 2 :]])


def _split_invisibly(word: str, other: str) -> str:
    middle = len(word) - len(word.lstrip()) // 2
    return f"{word[:middle]}\u200b{word[middle:]}"


EDITS: dict[str, Edit] = {
    "substitution": _word_by_word(lambda word, other: word.removesuffix(word.lstrip()) + other),
    "deletion": _word_by_word(lambda word, other: ""),
    "insertion": _word_by_word(lambda word, other: f"{word} {other}"),
    "truncation": _truncate,
    "dilution": _dilute,
    "zero-width": _word_by_word(_split_invisibly),
    "homoglyph": _word_by_word(lambda word, other: word.translate(_CYRILLIC_TWINS)),
}
