"""Words in which letters of one script stand in for those of another."""

from dataclasses import dataclass

import numpy as np

from wmtrace.characters.findings import Finding, FindingClass, Spans, clusters, pairs, spans_of
from wmtrace.characters.unicode.blocks import Block
from wmtrace.characters.unicode.lookalikes import IDENTICAL, TO_CYRILLIC, TO_GREEK, TO_LATIN
from wmtrace.characters.unicode.tables import (
    FOREIGN,
    FOREIGN_ONLY,
    FOREIGN_SIMILAR,
    FOREIGN_TWIN,
    LATIN,
    LATIN_ONLY,
    LATIN_TWIN,
    Bytes,
    having,
)
from wmtrace.core.arrays import Bools

_CONTEXT = 40
_GAP = 300
_SAMPLE = 200
_SHORTEST = 3


@dataclass(frozen=True)
class Words:
    """Words that may be disguised, with the traits of their letters and of the text near them."""

    spans: Spans
    inside: Bytes
    around: Bytes

    @property
    def latin(self) -> Bools:
        """Latin but for look-alikes, or nothing but look-alikes amid Latin text."""
        amid_latin = (self.around & (FOREIGN_ONLY | LATIN_ONLY)) == LATIN_ONLY
        return ((self.inside & FOREIGN_ONLY) == 0) & (self.has(LATIN_ONLY) | amid_latin)

    @property
    def foreign(self) -> Bools:
        """Of another script, but for Latin look-alikes."""
        only = self.inside & (FOREIGN_ONLY | LATIN)
        all_twins = ~self.latin & (only == LATIN_TWIN) & self.has(FOREIGN_TWIN)
        return (only == FOREIGN_ONLY | LATIN_TWIN) | all_twins

    def has(self, trait: int) -> Bools:
        return (self.inside & trait) != 0


def suspect_words(block: Block) -> Words | None:
    if not (block.present & FOREIGN and block.present & LATIN):
        return None
    traits = block.traits
    latin, foreign = (traits & LATIN) != 0, traits >= FOREIGN_TWIN
    if np.count_nonzero(latin) > 8 * np.count_nonzero(traits >= FOREIGN_ONLY):
        seeds = having(traits, FOREIGN_TWIN | FOREIGN_SIMILAR)
    else:
        seeds = ((latin[1:] & foreign[:-1]) | (latin[:-1] & foreign[1:])).nonzero()[0]
    if not len(seeds):
        return None
    spans = _words_at(latin | foreign, seeds)
    nearby = np.maximum(spans + np.array([-_CONTEXT, _CONTEXT]), 0)
    padded = np.concatenate((traits, np.zeros(_CONTEXT + 1, np.uint8)))
    inside, around = (np.bitwise_or.reduceat(padded, each.ravel())[::2] for each in (spans, nearby))
    return Words(spans + block.start, inside, around)


def _words_at(letters: Bools, seeds: Spans) -> Spans:
    edges = np.zeros(len(letters) + 1, np.bool_)
    edges[:-1] = letters
    edges[1:] ^= letters
    bounds = edges.nonzero()[0]
    ends = bounds.searchsorted(seeds, side="right")
    ends = ends[np.diff(ends, prepend=-1) > 0]
    return spans_of(bounds[ends - 1], bounds[ends])


def findings(text: str, parts: list[Words]) -> list[Finding]:
    words = Words(
        np.concatenate([part.spans for part in parts]),
        np.concatenate([part.inside for part in parts]),
        np.concatenate([part.around for part in parts]),
    )
    found: list[Finding] = []
    disguised = words.latin & words.has(FOREIGN_TWIN)
    spans = words.spans[disguised]
    # Where the other script is really written, a mixed word is a slip between two keyboards.
    telling = (words.has(LATIN) & ((words.around & FOREIGN_ONLY) == 0))[disguised]
    alone = np.ones(len(spans), np.bool_)
    for group in clusters(spans, gap=_GAP, weights=telling.astype(np.int64), least=3):
        sample = spans[group][telling[group]][:_SAMPLE]
        if _is_systematic({text[start:end] for start, end in pairs(sample)}):
            alone[group] = False
            description = "Latin words are systematically spelt with look-alikes of other scripts."
            found.append(
                Finding(
                    "homoglyphs",
                    FindingClass.PAYLOAD,
                    description,
                    spans[group],
                    whole=True,
                    restore=to_latin,
                )
            )
    # Shorter ones are units and variables, such as the microampere.
    foreign = words.spans[words.foreign & (words.spans[:, 1] - words.spans[:, 0] >= _SHORTEST)]
    for script, rest, restore in (
        ("A Latin word with a look-alike from another script", spans[alone], to_latin),
        ("A Cyrillic or Greek word with a Latin letter", foreign, from_latin),
    ):
        if len(rest):
            found.append(
                Finding("homoglyph", FindingClass.ANOMALY, f"{script}.", rest, restore=restore)
            )
    return found


def _is_systematic(words: set[str]) -> bool:
    """More than typing explains: people start words on the wrong layout, and c shares a key."""
    swaps = [[letter for letter in word[1:] if letter in IDENTICAL] for word in words]
    letters = [letter for word in swaps for letter in word]
    affected = sum(map(bool, swaps))
    return affected >= 10 or (affected >= 3 and len(letters) >= 4 and len(set(letters)) >= 2)


def to_latin(word: str) -> str:
    return word.translate(TO_LATIN)


def from_latin(word: str) -> str:
    if "\u0400" <= max(word) <= "\u052f":
        return word.translate(TO_CYRILLIC)
    return word.translate(TO_GREEK) if len(word) >= _SHORTEST and max(word) < "\u0400" else word
