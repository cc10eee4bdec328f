"""One pass over a text that gathers every finding."""

from dataclasses import dataclass

import numpy as np

from wmtrace.characters import bidi, homoglyphs, runs, spaces
from wmtrace.characters.findings import Class, Finding, Spans, joined
from wmtrace.characters.formats import Reader, c2pa, snow
from wmtrace.characters.formats.base import Keys
from wmtrace.characters.invisibles import LONGEST_EXPLAINED_RUN, explain
from wmtrace.characters.passages import Passage, passages
from wmtrace.characters.repertoire import INVISIBLE, ODD_SPACE, RIGHT_TO_LEFT, Bytes, having
from wmtrace.characters.uses import Use
from wmtrace.core.arrays import Ints


@dataclass(frozen=True, slots=True)
class Survey:
    findings: list[Finding]
    explained: dict[Use, tuple[int, int]]
    """For each legitimate use, where it first occurs and how often."""


def survey(text: str, keys: Keys) -> Survey:
    findings = [*snow.find(text, keys), *c2pa.find_in_markup(text)]
    if text.isascii():
        return Survey(findings, {})
    special: list[tuple[Ints, Bytes]] = []
    unexplained: list[Spans] = []
    controls: list[Ints] = []
    words: list[homoglyphs.Words] = []
    odd_spaces: list[spaces.Spaces] = []
    for passage in passages(text):
        if passage.present & INVISIBLE:
            positions, uses, found = explain_passage(passage)
            is_control = bidi.is_control(passage.codes.take(positions))
            positions += passage.start
            if len(found):
                unexplained.append(found)
            if is_control.any():
                controls.append(_outside_long_runs(positions[is_control], found))
            special.append(
                (positions[uses > 0], uses[uses > 0]) if len(found) else (positions, uses)
            )
        if passage.present & ODD_SPACE:
            odd_spaces.append(spaces.odd_spaces(text, passage))
            special.append((odd_spaces[-1].positions, odd_spaces[-1].uses))
        if suspects := homoglyphs.suspect_words(passage):
            words.append(suspects)
    if unexplained or controls:
        findings += _invisible_findings(text, joined(unexplained), controls, keys)
    if odd_spaces:
        findings += spaces.findings(text, odd_spaces)
    explained = _tally(special, findings)
    if words:
        findings += homoglyphs.findings(text, words)
    return Survey(findings, explained)


def _tally(
    special: list[tuple[Ints, Bytes]], findings: list[Finding]
) -> dict[Use, tuple[int, int]]:
    """A character that looks legitimate alone is not, once it is part of a finding."""
    edges = (
        np.sort(joined([finding.spans for finding in findings]), axis=None) if findings else None
    )
    tally: dict[Use, tuple[int, int]] = {}
    for positions, uses in special:
        if edges is not None:
            uses = uses * (edges.searchsorted(positions, side="right") % 2 == 0)
        for use, count in enumerate(np.bincount(uses).tolist()):
            if use and count:
                first, total = tally.get(Use(use)) or (int(positions[(uses == use).argmax()]), 0)
                tally[Use(use)] = first, total + count
    return tally


def explain_passage(passage: Passage) -> tuple[Ints, Bytes, Spans]:
    """Invisible characters' positions in the passage, their uses, and the text's other runs."""
    positions = having(passage.traits, INVISIBLE)
    right_to_left = bool(passage.present & RIGHT_TO_LEFT)
    uses, found = explain(passage.codes, positions, right_to_left=right_to_left)
    if len(found):
        found += passage.start
        found[-1, 1] += passage.overhang
    return positions, uses, found


def _invisible_findings(
    text: str, unexplained: Spans, controls: list[Ints], keys: Keys
) -> list[Finding]:
    found, strays = runs.findings(text, unexplained, Reader(keys))
    if controls:
        positions = np.concatenate(controls)
        for finding in found:
            if finding.category is Class.PAYLOAD and finding.whole:
                positions = _outside(positions, finding.spans)
        for finding in bidi.unbalanced(text, positions):
            found.append(finding)
            alone = strays[:, 1] - strays[:, 0] == 1
            strays = strays[~(alone & np.isin(strays[:, 0], finding.spans[:, 0]))]
    return [*found, runs.strays(strays)] if len(strays) else found


def _outside_long_runs(positions: Ints, found: Spans) -> Ints:
    """Controls in a long run are digits or debris, and are reported with it."""
    return _outside(positions, found[found[:, 1] - found[:, 0] > LONGEST_EXPLAINED_RUN])


def _outside(positions: Ints, spans: Spans) -> Ints:
    return positions[spans.ravel().searchsorted(positions, side="right") % 2 == 0]
