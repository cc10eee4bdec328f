"""Located passages in the terminal: where each is, with its ends highlighted."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from wmtrace.core.evidence import EvidenceBundle
from wmtrace.present.text import inert

_MOST_SHOWN = 8
_SURROUNDINGS = 40
_EACH_END = 110


def passages_report(text: str, bundles: Sequence[EvidenceBundle]) -> list[RenderableType]:
    spans = [(span, bundle) for bundle in bundles for span in bundle.result.get("spans", ())]
    parts: list[RenderableType] = []
    for span, bundle in spans[:_MOST_SHOWN]:
        start, end = span["start"], span["end"]
        place = span.get("place") or f"line {text.count(chr(10), 0, start) + 1}"
        heading = (
            f'Passage for key "{bundle.detector["key_id"]}" at {place}: {end - start:,} '
            f"characters, {(end - start) / len(text):.0%} of the text. Its ends are estimates."
        )
        parts += [inert(heading, "bold"), Padding.indent(_excerpt(text, start, end), 2), ""]
    if len(spans) > _MOST_SHOWN:
        parts += [Text(f"{len(spans) - _MOST_SHOWN:,} more passages: see --json or --html."), ""]
    return parts


def _excerpt(text: str, start: int, end: int) -> Text:
    if end - start > 2 * _EACH_END + 20:
        inside = f"{text[start : start + _EACH_END]} [...] {text[end - _EACH_END : end]}"
    else:
        inside = text[start:end]
    before, after = text[max(0, start - _SURROUNDINGS) : start], text[end : end + _SURROUNDINGS]
    # The brackets mark the passage where there is no colour.
    pieces = ((before, "dim"), (f">>{_one_line(inside)}<<", "black on yellow"), (after, "dim"))
    return Text(" ").join(
        inert(_one_line(piece), style) for piece, style in pieces if piece.strip()
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())
