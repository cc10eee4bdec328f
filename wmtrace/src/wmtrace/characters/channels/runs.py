"""Unexplained runs of invisible characters: decoded, recognised as data, or merely reported."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from wmtrace.characters.channels import scattered
from wmtrace.characters.codecs import RunDecoder, unicode_steganography, zero_width
from wmtrace.characters.codecs.base import MOST_STRAYS, Decoded
from wmtrace.characters.findings import Finding, FindingClass, Spans, listed, pairs
from wmtrace.characters.structure import SHORTEST_DATA, is_structured
from wmtrace.core.arrays import Bools


def findings(text: str, runs: Spans, decoder: RunDecoder) -> tuple[list[Finding], Spans]:
    """The findings among `runs`, and the stray runs that belong to none of them."""
    found: list[Finding] = []
    for step in (_broken_marks, _spread_groups, _decoded, _unknown, scattered.patterns):
        if len(runs):
            more, claimed = step(text, runs, decoder)
            found += more
            runs = runs[~claimed]
    return found, runs


def _broken_marks(text: str, runs: Spans, decoder: RunDecoder) -> tuple[list[Finding], Bools]:
    claimed = np.zeros(len(runs), np.bool_)
    if (runs[:, 1] - runs[:, 0]).max() < SHORTEST_DATA or zero_width.SYMBOLS[0] not in text:
        return [], claimed
    places: defaultdict[Decoded, list[tuple[int, int]]] = defaultdict(list)
    for decoded, start, end in zero_width.read_broken(text, decoder.secrets):
        places[replace(decoded, start=0, end=0)].append((start, end))
        claimed[runs[:, 1].searchsorted(start, side="right") : runs[:, 0].searchsorted(end)] = True
    found = (decoded.finding(listed(spans)) for decoded, spans in places.items())
    return [replace(each, restore=zero_width.without_symbols) for each in found], claimed


def _spread_groups(text: str, runs: Spans, decoder: RunDecoder) -> tuple[list[Finding], Bools]:
    """One message in many runs goes first, as a piece of it can pass for another format."""
    lengths = runs[:, 1] - runs[:, 0]
    long_enough = lengths >= unicode_steganography.SHORTEST_GROUP
    nothing = np.zeros(len(runs), np.bool_)
    if lengths[long_enough].sum() > unicode_steganography.MOST_SYMBOLS:
        return [], nothing
    unread = long_enough.copy()
    unread[long_enough] = [
        not _is_message(text[start:end], decoder) for start, end in pairs(runs[long_enough])
    ]
    for chosen in (long_enough, unread) if unread.any() else ():
        if finding := unicode_steganography.gather(text, runs[chosen]):
            claimed = nothing.copy()
            claimed[runs[:, 0].searchsorted(finding.spans[:, 0], side="right") - 1] = True
            explains_more = (claimed & unread).any()
            swallows_a_message = (claimed & ~unread).any()
            is_text = "hexadecimal" not in finding.details
            if explains_more and (is_text or not swallows_a_message):
                return [finding], claimed
    return [], nothing


def _is_message(run: str, decoder: RunDecoder) -> bool:
    decodings = decoder.read(run)
    unread = len(run) - sum(decoded.end - decoded.start for decoded in decodings)
    # A lone character or two may as well be a piece of something longer.
    short = any(decoded.penalty and len(decoded.payload or "...") < 3 for decoded in decodings)
    return unread <= MOST_STRAYS and not short


def _decoded(text: str, runs: Spans, decoder: RunDecoder) -> tuple[list[Finding], Bools]:
    claimed = np.zeros(len(runs), np.bool_)
    places: defaultdict[Decoded, list[tuple[int, int]]] = defaultdict(list)
    indices = (runs[:, 1] - runs[:, 0] >= 2).nonzero()[0]
    for index, (start, end) in zip(indices, pairs(runs[indices]), strict=True):
        for decoded in decoder.read(text[start:end]):
            places[decoded].append((start + decoded.start, start + decoded.end))
            claimed[index] = True
    return [decoded.finding(listed(spans)) for decoded, spans in places.items()], claimed


def _unknown(text: str, runs: Spans, _: RunDecoder) -> tuple[list[Finding], Bools]:
    claimed = runs[:, 1] - runs[:, 0] >= SHORTEST_DATA
    claimed[claimed] = [is_structured(text[start:end]) for start, end in pairs(runs[claimed])]
    if not claimed.any():
        return [], claimed
    return [Decoded.unknown(0, 0).finding(runs[claimed])], claimed


def strays(runs: Spans) -> Finding:
    description = "Invisible, with no use that the text around it explains."
    return Finding("stray-invisible", FindingClass.ANOMALY, description, runs)
