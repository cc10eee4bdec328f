"""Unexplained runs of invisible characters: decoded, recognised as data, or merely reported."""

from collections import defaultdict

import numpy as np

from wmtrace.characters import scattered
from wmtrace.characters.findings import Class, Finding, Spans, listed, pairs
from wmtrace.characters.formats import Reader, unicode_steganography
from wmtrace.characters.formats.base import MOST_STRAYS, Reading
from wmtrace.characters.structure import SHORTEST_DATA, is_structured
from wmtrace.core.arrays import Bools


def findings(text: str, runs: Spans, reader: Reader) -> tuple[list[Finding], Spans]:
    """The findings among `runs`, and the stray runs that belong to none of them."""
    found: list[Finding] = []
    for step in (_spread_groups, _decoded, _unknown, scattered.patterns):
        if len(runs):
            more, claimed = step(text, runs, reader)
            found += more
            runs = runs[~claimed]
    return found, runs


def _spread_groups(text: str, runs: Spans, reader: Reader) -> tuple[list[Finding], Bools]:
    """One message in many runs goes first, as a piece of it can pass for another format."""
    lengths = runs[:, 1] - runs[:, 0]
    open_runs = lengths >= unicode_steganography.SHORTEST_GROUP
    claimed = np.zeros(len(runs), np.bool_)
    if lengths[open_runs].sum() > unicode_steganography.MOST_SYMBOLS:
        return [], claimed
    unread = open_runs.copy()
    unread[open_runs] = [not _is_message(text[a:b], reader) for a, b in pairs(runs[open_runs])]
    for chosen in (open_runs, unread) if unread.any() else ():
        if finding := unicode_steganography.gather(text, runs[chosen]):
            claimed[runs[:, 0].searchsorted(finding.spans[:, 0], side="right") - 1] = True
            if (claimed & unread).any() and not (finding.details and (claimed & ~unread).any()):
                return [finding], claimed
            claimed[:] = False
    return [], claimed


def _is_message(run: str, reader: Reader) -> bool:
    readings = reader.read(run)
    unread = len(run) - sum(reading.end - reading.start for reading in readings)
    # A lone character or two may as well be a piece of something longer.
    short = any(reading.doubt and len(reading.payload or "...") < 3 for reading in readings)
    return unread <= MOST_STRAYS and not short


def _decoded(text: str, runs: Spans, reader: Reader) -> tuple[list[Finding], Bools]:
    claimed = np.zeros(len(runs), np.bool_)
    places: defaultdict[Reading, list[tuple[int, int]]] = defaultdict(list)
    indices = (runs[:, 1] - runs[:, 0] >= 2).nonzero()[0]
    for index, (start, end) in zip(indices, pairs(runs[indices]), strict=True):
        for reading in reader.read(text[start:end]):
            places[reading].append((start + reading.start, start + reading.end))
            claimed[index] = True
    return [reading.finding(listed(spans)) for reading, spans in places.items()], claimed


def _unknown(text: str, runs: Spans, _: Reader) -> tuple[list[Finding], Bools]:
    claimed = runs[:, 1] - runs[:, 0] >= SHORTEST_DATA
    claimed[claimed] = [is_structured(text[start:end]) for start, end in pairs(runs[claimed])]
    if not claimed.any():
        return [], claimed
    return [Reading.unknown(0, 0).finding(runs[claimed])], claimed


def strays(runs: Spans) -> Finding:
    description = "Invisible, with no use that the text around it explains."
    return Finding("stray-invisible", Class.ANOMALY, description, runs)
