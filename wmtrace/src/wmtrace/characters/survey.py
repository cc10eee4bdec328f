"""One pass over a text that gathers every finding."""

from typing import NamedTuple

import numpy as np

from wmtrace.characters.channels import bidi, homoglyphs, private_use, runs, spaces
from wmtrace.characters.channels.invisibles import LONGEST_EXPLAINED_RUN, explain
from wmtrace.characters.codecs import RunDecoder, c2pa, snow
from wmtrace.characters.codecs.base import Secrets
from wmtrace.characters.findings import Finding, FindingClass, Spans, joined
from wmtrace.characters.unicode.blocks import Block, blocks
from wmtrace.characters.unicode.tables import INVISIBLE, ODD_SPACE, RIGHT_TO_LEFT, Bytes, having
from wmtrace.characters.unicode.uses import Use
from wmtrace.core.arrays import Ints

_USES = tuple(Use)


class Survey(NamedTuple):
    findings: list[Finding]
    explained: dict[Use, tuple[int, int]]
    """For each legitimate use, where it first occurs and how often."""


def survey(text: str, secrets: Secrets) -> Survey:
    findings = [*snow.find(text, secrets), *c2pa.find_in_markup(text)]
    if text.isascii():
        return Survey(findings, {})
    special: list[tuple[Ints, Bytes]] = []
    unexplained: list[Spans] = []
    controls: list[Ints] = []
    words: list[homoglyphs.Words] = []
    odd_spaces: list[spaces.Spaces] = []
    with_private_use: list[range] = []
    for block in blocks(text):
        if private_use.may_occur(block):
            with_private_use.append(range(block.start, block.start + len(block.codes)))
        if block.present & INVISIBLE:
            positions, uses, found = explain_block(block)
            is_control = bidi.is_control(block.codes.take(positions))
            positions += block.start
            if len(found):
                unexplained.append(found)
            if np.count_nonzero(is_control):
                controls.append(_outside_long_runs(positions[is_control], found))
            special.append(
                (positions[uses > 0], uses[uses > 0]) if len(found) else (positions, uses)
            )
        if block.present & ODD_SPACE:
            odd_spaces.append(spaces.odd_spaces(text, block))
            special.append((odd_spaces[-1].positions, odd_spaces[-1].uses))
        if suspects := homoglyphs.suspect_words(block):
            words.append(suspects)
    if unexplained or controls:
        findings += _invisible_findings(text, joined(unexplained), controls, secrets)
    if odd_spaces:
        findings += spaces.findings(text, odd_spaces)
    explained = _count_uses(special, findings) if special else {}
    if with_private_use:
        findings += private_use.findings(text, with_private_use)
    if words:
        findings += homoglyphs.findings(text, words)
    return Survey(findings, explained)


def _count_uses(
    special: list[tuple[Ints, Bytes]], findings: list[Finding]
) -> dict[Use, tuple[int, int]]:
    """A character that looks legitimate alone is not, once it is part of a finding."""
    edges = (
        np.sort(joined([finding.spans for finding in findings]), axis=None) if findings else None
    )
    counts: dict[Use, tuple[int, int]] = {}
    for positions, uses in special:
        if edges is not None:
            uses = uses * (edges.searchsorted(positions, side="right") % 2 == 0)
        codes = uses.tobytes()
        for use, count in zip(_USES, np.bincount(uses).tolist(), strict=False):
            if count and use:
                first, total = counts.get(use) or (positions.item(codes.find(use)), 0)
                counts[use] = first, total + count
    return counts


def explain_block(block: Block) -> tuple[Ints, Bytes, Spans]:
    """Invisible characters' positions in the block, their uses, and the text's other runs."""
    positions = having(block.traits, INVISIBLE)
    right_to_left = bool(block.present & RIGHT_TO_LEFT)
    uses, found = explain(block.codes, positions, right_to_left=right_to_left)
    if len(found):
        found += block.start
        found[-1, 1] += block.overhang
    return positions, uses, found


def _invisible_findings(
    text: str, unexplained: Spans, controls: list[Ints], secrets: Secrets
) -> list[Finding]:
    found, strays = runs.findings(text, unexplained, RunDecoder(secrets))
    if controls:
        positions = np.concatenate(controls)
        for finding in found:
            if finding.category is FindingClass.PAYLOAD and finding.whole:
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
