"""Direction controls that lack their partner, paired per paragraph as in UAX #9."""

import re
from collections.abc import Iterator

import numpy as np

from wmtrace.characters.findings import Class, Finding, singles
from wmtrace.characters.repertoire import RIGHT_TO_LEFT_BLOCKS, Codes
from wmtrace.core.arrays import Bools, Ints

_EMBEDDINGS = "\u202a\u202b\u202d\u202e"
_ISOLATES = "\u2066\u2067\u2068"
_POP_EMBEDDING = "\u202c"
_REVERSING = "\u202e\u2067"
_PARAGRAPH_END = re.compile("[\n\r\x1c-\x1e\x85\u2029]")
_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT_BLOCKS}]")
_WORD_AHEAD = re.compile(r"[^\n\r]{0,80}?[A-Za-z0-9]")
_CONTEXT = 200


def is_control(characters: Codes) -> Bools:
    return (characters - 0x202A <= 4) | (characters - 0x2066 <= 3)


def unbalanced(text: str, controls: Ints) -> list[Finding]:
    """Findings for those of the controls, given by position, that are never paired."""
    reversing: list[int] = []
    harmless: list[int] = []
    for position in sorted(_unpaired(text, controls.tolist())):
        (reversing if _reverses_latin(text, position) else harmless).append(position)
    groups = (
        (
            "bidi-override",
            Class.PAYLOAD,
            "An unclosed control makes left-to-right text display in another order than it is "
            "stored (the Trojan Source trick). It holds no message.",
            reversing,
        ),
        ("unbalanced-bidi", Class.ANOMALY, "A direction control without its partner.", harmless),
    )
    return [Finding(*about, singles(np.array(found))) for *about, found in groups if found]


def _unpaired(text: str, controls: list[int]) -> Iterator[int]:
    opened: list[int] = []
    isolates: list[int] = []  # Indices into `opened`.
    previous = 0
    for position in controls:
        if opened and _PARAGRAPH_END.search(text, previous, position):
            yield from opened
            opened, isolates = [], []
        previous, control = position, text[position]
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
    return bool(
        text[position] in _REVERSING
        and _WORD_AHEAD.match(text, position)
        and not _RIGHT_TO_LEFT.search(text, max(0, position - _CONTEXT), position + _CONTEXT)
    )
