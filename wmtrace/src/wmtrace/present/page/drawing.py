"""The text as HTML, with its evidence drawn in place."""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterable, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple
from unicodedata import name

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from wmtrace.characters.records import FindingRecord
from wmtrace.characters.unicode.tables import INVISIBLES, ODD_SPACES
from wmtrace.core.arrays import Bools
from wmtrace.present.text import printable

MOST_DRAWN = 500_000
"""Characters: some 200 pages. Past that, a browser's time goes on text that nobody reads."""

_BLOCK = 3000
_HEAT_STEPS = (0.25, 0.9, 1.7)
_LONGEST_LABEL = 40

# A character's style is these bits, of which the lowest two count its steps of heat.
_HEAT = 3
_PASSAGE = 4
_ODD = 8
_HIDDEN = 16
_CONCEALED = 32
_ASIDE = 64

_PRIVATE_USE = "\ue000-\uf8ff\U000f0000-\U0010ffff"
_UNSEEN = re.compile(f"[{INVISIBLES}{ODD_SPACES}{_PRIVATE_USE}]+")
_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]+(?=\r?\n|\Z)")
_CONTROLS = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]+")


class Aside(NamedTuple):
    """A part that is not in the body, such as a comment, a deletion or a title."""

    start: int
    end: int
    name: str


def draw_text(
    text: str,
    *,
    scores: Iterable[tuple[int, int, float]],
    passages: Iterable[tuple[int, int]],
    findings: Sequence[FindingRecord],
    asides: Sequence[Aside],
    targets: Sequence[int],
    anchor: str,
) -> Markup:
    """A link to `#ANCHOR-OFFSET` leads to each of `targets`. The page opens at the first."""
    concealed = [finding for finding in findings if finding["class"] == "concealed"]
    styles = np.zeros(len(text), dtype=np.uint8)
    for start, end, z_score in scores:
        styles[start:end] = bisect(_HEAT_STEPS, z_score)
    for start, end in passages:
        styles[start:end] |= _PASSAGE
    for aside in asides:
        styles[aside.start : aside.end] |= _ASIDE
    for finding in concealed:
        styles[finding["start"] : finding["end"]] |= _CONCEALED
    if not text.isascii():
        styles = styles[np.maximum.accumulate(np.arange(len(text)) * _cluster_starts(text))]
    labels = _mark_findings(text, findings, styles)
    for control in _CONTROLS.finditer(text):
        styles[control.start() : control.end()] = _HIDDEN
    inserts = _inserts(targets, concealed, asides, anchor)
    changes = (np.flatnonzero(np.diff(styles)) + 1).tolist()
    cuts = sorted({*changes, *inserts})
    blocks: list[str] = []
    for start, end in pairwise(_block_edges(text)):
        edges = [start, *cuts[bisect(cuts, start) : bisect_left(cuts, end)], end]
        pieces = (
            inserts.get(first, "") + _piece(text[first:stop], int(styles[first]), labels.get(first))
            for first, stop in pairwise(edges)
            if first < stop
        )
        blocks.append(f"<div>{''.join(pieces)}</div>")
    return Markup("".join(blocks))


def _inserts(
    targets: Sequence[int], concealed: Iterable[FindingRecord], asides: Iterable[Aside], anchor: str
) -> dict[int, str]:
    """Empty elements, by offset: links' targets, asides' names, and how a text is concealed."""
    inserts = {
        offset: f'<span id="{anchor}-{offset}"{" data-foremost" * (offset == targets[0])}></span>'
        for offset in targets
    }
    for aside in asides:
        tag = f'<span class="part" data-part="{escape(printable(aside.name))}"></span>'
        inserts[aside.start] = tag + inserts.get(aside.start, "")
    for finding in concealed:
        tag = f'<span class="how" data-how="{escape(finding["kind"])}"></span>'
        inserts[finding["start"]] = inserts.get(finding["start"], "") + tag
    return inserts


def _cluster_starts(text: str) -> Bools:
    """A style that changed inside a grapheme cluster would break an emoji or a letter apart."""
    import regex

    starts = np.zeros(len(text), dtype=np.bool_)
    starts[[cluster.start() for cluster in regex.finditer(r"\X", text)]] = True
    return starts


def _mark_findings(
    text: str, findings: Sequence[FindingRecord], styles: NDArray[np.uint8]
) -> dict[int, str]:
    """Set their styles, and give the payload to show at each place where one begins."""
    labels: dict[int, str] = {}
    for finding in findings:
        start = finding["start"]
        end = finding["end"]
        if finding["class"] not in ("payload", "anomaly") or start >= len(text):
            continue
        unseen = list(_UNSEEN.finditer(text, start, end))
        if not unseen and not text[start:end][:1].strip():
            unseen = list(_TRAILING_SPACE.finditer(text, start, end))
        for run in unseen:
            styles[run.start() : run.end()] = _HIDDEN
        if not unseen:
            styles[start:end] = styles[start:end] & (_PASSAGE | _CONCEALED | _ASIDE) | _ODD
        if payload := finding["payload"]:
            cut = "…" if len(payload) > _LONGEST_LABEL else ""
            labels[unseen[0].start() if unseen else start] = (
                printable(payload[:_LONGEST_LABEL], keep="") + cut
            )
    return labels


def _block_edges(text: str) -> list[int]:
    """After a line end if one is near, or else a space."""
    edges = [0]
    while len(text) - edges[-1] > 3 * _BLOCK:
        low, high = edges[-1] + _BLOCK, edges[-1] + 3 * _BLOCK
        edges.append(text.find("\n", low, high) + 1 or text.find(" ", low, high) + 1 or high)
    return [*edges, len(text)]


def _piece(text: str, style: int, payload: str | None) -> str:
    if style & _HIDDEN:
        return _chip(text, payload)
    names = {f"h{style & _HEAT}": _HEAT, "odd": _ODD, "concealed": _CONCEALED, "aside": _ASIDE}
    classes = " ".join(each for each, bits in names.items() if style & bits)
    html = escape(text, quote=False)
    if classes:
        html = f'<span class="{classes}">{html}</span>'
    return f"<mark>{html}</mark>" if style & _PASSAGE else html


def _chip(characters: str, payload: str | None) -> str:
    title = ", ".join(
        name(each, f"U+{ord(each):04X}") for each in list(dict.fromkeys(characters))[:6]
    )
    label = f"U+{ord(characters):04X}" if len(characters) == 1 else f"{len(characters):,} hidden"
    label += f": {payload}" if payload else ""
    return f'<span class="chip" title="{escape(title)}">{escape(label)}</span>'
