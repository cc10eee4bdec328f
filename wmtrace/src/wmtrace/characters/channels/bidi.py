"""Direction controls that lack their partner, paired per paragraph as in UAX #9."""

import re
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from wmtrace.characters.findings import Finding, FindingClass, singles
from wmtrace.characters.unicode.tables import RIGHT_TO_LEFT_BLOCKS, Codes
from wmtrace.core.arrays import Bools, Ints

_EMBEDDINGS = "\u202a\u202b\u202d\u202e"
_ISOLATES = "\u2066\u2067\u2068"
_POP_EMBEDDING = "\u202c"
_REVERSING = "\u202e\u2067"
_PARAGRAPH_END = re.compile("[\n\r\x1c-\x1e\x85\u2029]")
_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT_BLOCKS}]")
_WORD_AHEAD = re.compile(r"[^\n\r]{0,80}?[A-Za-z0-9]")
# A name typed backwards for fun. With no punctuation, it cannot disguise code or a file type.
_REVERSED_NAME = re.compile(r"(?m)^\u202e(?:[^\W\d]|[ \u202e]){1,80}\r?$")
_CONTEXT = 200
_MOST_JUDGED = 125  # The deepest nesting that takes effect.
_IS_CONTROL = np.zeros(0x206B, np.bool_)
_IS_CONTROL[[*range(0x202A, 0x202F), *range(0x2066, 0x206A)]] = True


def is_control(characters: Codes) -> Bools:
    return _IS_CONTROL.take(characters, mode="clip")


def unbalanced(text: str, controls: Ints) -> Iterator[Finding]:
    """Findings for those of the controls, given by position, that are never paired."""
    reversing: list[int] = []
    harmless: list[int] = []
    for paragraph in _paragraphs(text, controls.tolist()):
        unpaired = sorted(_unpaired(text, paragraph))
        is_trick = any(_reverses_latin(text, position) for position in unpaired[:_MOST_JUDGED])
        (reversing if is_trick else harmless).extend(unpaired)
    if reversing:
        description = (
            "Unclosed controls make left-to-right text display in another order than it is "
            "stored (the Trojan Source trick). They hold no message."
        )
        yield Finding(
            "bidi-override", FindingClass.PAYLOAD, description, singles(np.array(reversing))
        )
    if harmless:
        description = "A direction control without its partner."
        yield Finding(
            "unbalanced-bidi", FindingClass.ANOMALY, description, singles(np.array(harmless))
        )


def _paragraphs(text: str, controls: list[int]) -> Iterator[list[int]]:
    first = 0
    while first < len(controls):
        end = _PARAGRAPH_END.search(text, controls[first])
        last = bisect_left(controls, end.start(), first) if end else len(controls)
        yield controls[first:last]
        first = last


def _unpaired(text: str, controls: list[int]) -> Iterator[int]:
    opened: list[int] = []
    isolates: list[int] = []  # Indices into `opened`.
    for position in controls:
        control = text[position]
        if control in _ISOLATES:
            isolates.append(len(opened))
            opened.append(position)
        elif control in _EMBEDDINGS:
            opened.append(position)
        elif control == _POP_EMBEDDING and opened and text[opened[-1]] in _EMBEDDINGS:
            opened.pop()
        elif control != _POP_EMBEDDING and isolates:
            # Closing an isolate also closes the embeddings inside it.
            del opened[isolates.pop() :]
        else:
            yield position
    yield from opened


def _reverses_latin(text: str, position: int) -> bool:
    if text[position] not in _REVERSING or not _WORD_AHEAD.match(text, position):
        return False
    if _REVERSED_NAME.match(text, position):
        return False
    if not _RIGHT_TO_LEFT.search(text, max(0, position - _CONTEXT), position + _CONTEXT):
        return True
    before = _PARAGRAPH_END.split(text[max(0, position - _CONTEXT) : position])[-1]
    after = _PARAGRAPH_END.split(text[position : position + _CONTEXT])[0]
    return not _RIGHT_TO_LEFT.search(before + after)
