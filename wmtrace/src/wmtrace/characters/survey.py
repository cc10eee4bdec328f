"""One pass over a text that gathers every finding."""

from dataclasses import dataclass, field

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


@dataclass
class Survey:
    findings: list[Finding] = field(default_factory=list[Finding])
    explained: dict[Use, tuple[int, int]] = field(default_factory=dict[Use, tuple[int, int]])
    """For each legitimate use, where it first occurs and how often."""

    def count(self, positions: Ints, uses: Bytes) -> None:
        for use, count in enumerate(np.bincount(uses).tolist()):
            if use and count:
                first, total = self.explained.get(Use(use), (None, 0))
                if first is None:
                    first = int(positions[(uses == use).argmax()])
                self.explained[Use(use)] = first, total + count


def survey(text: str, keys: Keys) -> Survey:
    result = Survey([*snow.find(text, keys), *c2pa.find_in_markup(text)])
    if text.isascii():
        return result
    unexplained: list[Spans] = []
    controls: list[Ints] = []
    words: list[homoglyphs.Words] = []
    odd_spaces: list[spaces.Spaces] = []
    for passage in passages(text):
        if passage.present & INVISIBLE:
            positions, uses, found = explain_passage(passage)
            result.count(positions + passage.start, uses)
            if len(found):
                unexplained.append(found)
            is_control = bidi.is_control(passage.codes.take(positions))
            if is_control.any():
                controls.append(_outside_long_runs(positions[is_control] + passage.start, found))
        if passage.present & ODD_SPACE:
            odd_spaces.append(spaces.odd_spaces(passage))
            result.count(odd_spaces[-1].positions, odd_spaces[-1].uses)
        if suspects := homoglyphs.suspect_words(passage):
            words.append(suspects)
    if unexplained or controls:
        result.findings += _invisible_findings(text, joined(unexplained), controls, keys)
    if odd_spaces:
        result.findings += spaces.findings(odd_spaces)
    if words:
        result.findings += homoglyphs.findings(text, words)
    return result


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
