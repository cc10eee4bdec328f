"""The text as HTML, with token scores, passages and hidden characters drawn in place."""

import re
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import pairwise
from typing import Any
from unicodedata import name

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from wmtrace.characters.unicode.tables import INVISIBLES, ODD_SPACES
from wmtrace.core.arrays import Bools
from wmtrace.present.text import printable

MOST_DRAWN = 500_000
"""Characters: some 200 pages. Past that, a browser's time goes on text that nobody reads."""

_BLOCK = 3000
_HEAT_STEPS = (0.25, 0.9, 1.7)
_LONGEST_LABEL = 40
_HEAT, _PASSAGE, _ODD, _HIDDEN = 3, 4, 8, 16

_UNSEEN = re.compile(f"[{INVISIBLES}{ODD_SPACES}]+")
_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]+(?=\r?\n|\Z)")
_CONTROLS = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]+")

Entries = Sequence[Mapping[str, Any]]


def draw_text(
    text: str,
    scores: Iterable[tuple[int, int, float]],
    spans: Entries,
    findings: Entries,
    anchor: str,
) -> Markup:
    """A link to `#ANCHOR-START` leads to the passage that begins at START."""
    styles = np.zeros(len(text), dtype=np.uint8)
    for start, end, z_score in scores:
        styles[start:end] = bisect(_HEAT_STEPS, z_score)
    for span in spans:
        styles[span["start"] : span["end"]] |= _PASSAGE
    if not text.isascii():
        styles = styles[np.maximum.accumulate(np.arange(len(text)) * _cluster_starts(text))]
    labels = _mark_findings(text, findings, styles)
    for control in _CONTROLS.finditer(text):
        styles[control.start() : control.end()] = _HIDDEN
    targets = {span["start"]: f'<span id="{anchor}-{span["start"]}"></span>' for span in spans}
    blocks = (
        _draw_block(text, styles, labels, targets, *block) for block in pairwise(_block_edges(text))
    )
    return Markup("".join(blocks))


def _cluster_starts(text: str) -> Bools:
    """A style that changed inside a grapheme cluster would break an emoji or a letter apart."""
    import regex

    starts = np.zeros(len(text), dtype=np.bool_)
    starts[[cluster.start() for cluster in regex.finditer(r"\X", text)]] = True
    return starts


def _mark_findings(text: str, findings: Entries, styles: NDArray[np.uint8]) -> dict[int, str]:
    """Set their styles, and give the payload to show at each place where one begins."""
    labels: dict[int, str] = {}
    for finding in findings:
        start, end = finding["start"], finding["end"]
        if finding["class"] == "legitimate" or start >= len(text):
            continue
        unseen = list(_UNSEEN.finditer(text, start, end))
        if not unseen and not text[start:end][:1].strip():
            unseen = list(_TRAILING_SPACE.finditer(text, start, end))
        for run in unseen:
            styles[run.start() : run.end()] = _HIDDEN
        if not unseen:
            styles[start:end] = styles[start:end] & _PASSAGE | _ODD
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


def _draw_block(
    text: str,
    styles: NDArray[np.uint8],
    labels: Mapping[int, str],
    targets: Mapping[int, str],
    start: int,
    end: int,
) -> str:
    changes = (np.flatnonzero(np.diff(styles[start:end])) + start + 1).tolist()
    parts: list[str] = []
    for first, stop in pairwise([start, *changes, end]) if start < end else ():
        style, piece = int(styles[first]), text[first:stop]
        parts.append(targets.get(first, ""))
        if style & _HIDDEN:
            parts.append(_chip(piece, labels.get(first)))
            continue
        classes = " ".join(
            [f"h{style & _HEAT}"] * bool(style & _HEAT) + ["odd"] * bool(style & _ODD)
        )
        tag = "mark" if style & _PASSAGE else "span" if classes else None
        attribute = f' class="{classes}"' if classes else ""
        piece = escape(piece, quote=False)
        parts.append(f"<{tag}{attribute}>{piece}</{tag}>" if tag else piece)
    return f"<div>{''.join(parts)}</div>"


def _chip(characters: str, payload: str | None) -> str:
    title = ", ".join(
        name(each, f"U+{ord(each):04X}") for each in list(dict.fromkeys(characters))[:6]
    )
    label = f"U+{ord(characters):04X}" if len(characters) == 1 else f"{len(characters):,} hidden"
    label += f": {payload}" if payload else ""
    return f'<span class="chip" title="{escape(title)}">{escape(label)}</span>'
