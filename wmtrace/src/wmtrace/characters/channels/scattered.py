"""Invisible characters that are spread through a passage, a few at a time."""

import itertools
import re
from collections import Counter
from dataclasses import replace

import numpy as np

from wmtrace.characters.codecs import RunDecoder, blind_watermark, zero_width
from wmtrace.characters.codecs.base import Decoded, Tolerance, is_readable, is_wordlike
from wmtrace.characters.findings import Finding, FindingClass, Spans, clusters, listed, pairs
from wmtrace.characters.structure import SHORTEST_DATA, is_chart, is_structured, repeats
from wmtrace.characters.unicode.tables import INVISIBLES
from wmtrace.core.arrays import Bools

_GAP = 400
_REACH = 40
_FEWEST_FOR_A_VERDICT = 16
_WIDEST_MEAN_GAP = 30
_MOST_DECODED = 20_000
_SAMPLE = 512
_MOSTLY = 0.75
_NEARLY_ALL = 0.9
_SHARE_WITHIN_LINES = 0.6  # Editors' debris lies at the ends of lines, data between the words.
_NEVER_DATA = ("padding", "character-chart")
_INVISIBLE = re.compile(f"[{INVISIBLES}]")
_OPERATOR = re.compile(r"(?<=\s)[\u2061-\u2064]\s|(?<=\S)[\u2061-\u2064][^\s\u2061-\u2064]")
_BLANK = re.compile(rf"[\s\u2800{INVISIBLES}]*")


def patterns(text: str, runs: Spans, decoder: RunDecoder) -> tuple[list[Finding], Bools]:
    found: list[Finding] = []
    claimed = np.zeros(len(runs), np.bool_)
    lengths = runs[:, 1] - runs[:, 0]
    for group in clusters(runs, gap=_GAP, weights=lengths, least=SHORTEST_DATA):
        spans = runs[group]
        if len(spans) < 4:
            continue
        finding = _judge(text, spans)
        if finding.kind not in _NEVER_DATA and lengths[group].sum() <= _MOST_DECODED:
            finding = _decode(text, spans, decoder) or finding
        found.append(finding)
        claimed[group] = True
    return found, claimed


def _judge(text: str, spans: Spans) -> Finding:
    sample = list(pairs(spans[:_SAMPLE]))
    symbols = "".join(text[start : min(end, start + _SAMPLE)] for start, end in sample)
    touching = sum(
        bool(_BLANK.fullmatch(text, end, start))
        for (_, end), (start, _) in itertools.pairwise(sample)
    )
    if touching >= _MOSTLY * (len(sample) - 1) and repeats(symbols):
        description = "Repeating filler, as mailing tools put after a message's preview line."
        return Finding("padding", FindingClass.LEGITIMATE, description, spans, whole=True)
    if is_chart(symbols):
        description = "Invisible characters listed in the order of their code points."
        return Finding("character-chart", FindingClass.ANOMALY, description, spans, whole=True)
    if _are_operators(text, sample):
        description = "Invisible mathematical operators, as in MathML."
        return Finding("mathematics", FindingClass.LEGITIMATE, description, spans, whole=True)
    if _carries_data(text, sample, symbols):
        description = "Several invisible characters alternate through the text, as data would."
        return Finding("scattered-pattern", FindingClass.PAYLOAD, description, spans, whole=True)
    description = "Invisible characters are sprinkled through the text, with no data to be seen."
    return Finding("scattered-invisibles", FindingClass.ANOMALY, description, spans, whole=True)


def _are_operators(text: str, spans: list[tuple[int, int]]) -> bool:
    """Each alone between its operands: touching both, or spaced from both."""
    operators = sum(bool(_OPERATOR.match(text, start)) for start, _ in spans)
    return operators >= _NEARLY_ALL * len(spans)


def _carries_data(text: str, spans: list[tuple[int, int]], symbols: str) -> bool:
    """Editors leave a mixture too, but thinly, and at the ends of lines."""
    minority = len(symbols) - max(Counter(symbols).values())
    return (
        len(symbols) >= _FEWEST_FOR_A_VERDICT
        and len(spans) >= SHORTEST_DATA
        and _is_within_lines(text, spans)
        and spans[-1][1] - spans[0][0] <= _WIDEST_MEAN_GAP * len(symbols)
        and minority * 6 >= len(symbols)
        and is_structured(symbols)
    )


def _is_within_lines(text: str, spans: list[tuple[int, int]]) -> bool:
    beside = (text[start - 1 : start] + text[end : end + 1] for start, end in spans)
    return sum(
        "\n" not in each and "\r" not in each for each in beside
    ) >= _SHARE_WITHIN_LINES * len(spans)


def _decode(text: str, spans: Spans, decoder: RunDecoder) -> Finding | None:
    if decoder.exhausted:
        return None
    unexplained = [position for start, end in pairs(spans) for position in range(start, end)]
    # Some digits of a message land where they look legitimate.
    nearby = _INVISIBLE.finditer(text, max(0, unexplained[0] - _REACH), unexplained[-1] + _REACH)
    everything = [match.start() for match in nearby]
    if finding := blind_watermark.read_presence(text, everything):
        return finding
    # Where there is an innocent reading, a few letters are too easily spelt by chance.
    places = list(pairs(spans))
    shortest = 4 if _is_within_lines(text, places) and not _are_operators(text, places) else 8
    for positions in (everything, unexplained):
        symbols = "".join(text[position] for position in positions)
        for decoded in decoder.read(symbols):
            used = positions[decoded.start : decoded.end]
            if len(used) >= len(positions) - 2 and _is_convincing(decoded, symbols, shortest):
                finding = decoded.finding(listed((position, position + 1) for position in used))
                description = f"{finding.description} Its characters are spread through the text."
                return replace(finding, description=description, whole=True)
    return None


def _is_convincing(decoded: Decoded, symbols: str, shortest: int) -> bool:
    """Joining up debris spells something now and then, but seldom words."""
    payload = decoded.payload or ""
    if decoded.category is not FindingClass.PAYLOAD or decoded.details or repeats(symbols):
        return decoded.kind == zero_width.KIND
    return len(payload) >= 12 or (
        len(payload) >= shortest
        and is_wordlike(payload)
        and is_readable(payload, Tolerance.NO_FRAMING)
    )
