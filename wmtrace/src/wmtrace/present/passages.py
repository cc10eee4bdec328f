"""Located passages in the terminal: where each is, with its ends highlighted."""

import re
from collections.abc import Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from wmtrace.core.evidence import EvidenceBundle
from wmtrace.present.text import inert

_MOST_SHOWN = 8
_SURROUNDINGS = 40
_EACH_END = 110
_LEAST_LEFT_OUT = 20


def passages_report(text: str, bundles: Sequence[EvidenceBundle]) -> list[RenderableType]:
    spans = [(span, bundle) for bundle in bundles for span in bundle.result.get("spans", ())]
    parts: list[RenderableType] = []
    for span, bundle in spans[:_MOST_SHOWN]:
        start = span["start"]
        end = span["end"]
        place = span.get("place") or f"line {text.count(chr(10), 0, start) + 1}"
        heading = (
            f'Passage for key "{bundle.detector["key_id"]}" at {place}: {end - start:,} '
            f"characters, {(end - start) / len(text):.0%} of the text. Its ends are estimates."
        )
        parts += [inert(heading, "bold"), Padding.indent(_excerpt(text, start, end), 2), ""]
    if len(spans) > _MOST_SHOWN:
        parts += [Text(f"{len(spans) - _MOST_SHOWN:,} more passages: see --json or --html."), ""]
    return parts


def both_ends(text: str, start: int, end: int) -> str:
    """A passage on one line, without its middle. Either end alone may be a neighbour's words."""
    if end - start <= 2 * _EACH_END + _LEAST_LEFT_OUT:
        return _one_line(text[start:end])
    opening = _one_line(text[start : start + _EACH_END])
    closing = _one_line(text[end - _EACH_END : end])
    return f"{_before_last_word(opening)} [...] {_after_first_word(closing)}"


def _before_last_word(text: str) -> str:
    return text.rpartition(" ")[0] or text


def _after_first_word(text: str) -> str:
    return text.partition(" ")[2] or text


def _excerpt(text: str, start: int, end: int) -> Text:
    before = text[max(0, start - _SURROUNDINGS) : start]
    after = text[end : end + _SURROUNDINGS]
    if start > _SURROUNDINGS:
        before = _after_first_word(before)
    if end + _SURROUNDINGS < len(text):
        after = _before_last_word(after)
    # The brackets mark the passage where there is no colour.
    pieces = (
        (before, "dim"),
        (f">>{both_ends(text, start, end)}<<", "black on yellow"),
        (after, "dim"),
    )
    return Text(" ").join(
        inert(_one_line(piece), style) for piece, style in pieces if piece.strip()
    )


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text, flags=re.ASCII).strip()
