"""Sorting the invisible characters of a block into explained ones and unexplained runs."""

import numpy as np

from wmtrace.characters.findings import NO_SPANS, Spans, singles, spans_of
from wmtrace.characters.unicode.neighbours import Near, neighbours
from wmtrace.characters.unicode.tables import Bytes, Codes, code_points, has_zero, largest
from wmtrace.characters.unicode.uses import ROLES, Role, Use, uses
from wmtrace.core.arrays import Bools, Ints

LONGEST_EXPLAINED_RUN = 4
_SIDES = np.array([[-1], [1]])
_BLACK_FLAG = 0x1F3F4
_FLAGS = np.array(
    [code_points(f"{name}\x7f") + 0xE0000 for name in ("gbeng", "gbsct", "gbwls")], np.uint32
)


def explain(codes: Codes, positions: Ints, *, right_to_left: bool) -> tuple[Bytes, Spans]:
    """The use of the invisible character at each position, and the runs that have none."""
    roles = ROLES.take(codes.take(positions))
    if largest(roles) < Role.EMOJI_SELECTOR:
        return _explain_runs(codes, positions, roles, right_to_left)
    rest = ~_in_emoji(codes, positions, roles)
    found = np.full(len(positions), Use.EMOJI, np.uint8)
    if not rest.any():
        return found, NO_SPANS
    found[rest], runs = _explain_runs(codes, positions[rest], roles[rest], right_to_left)
    return found, runs


def _in_emoji(codes: Codes, positions: Ints, roles: Bytes) -> Bools:
    """Presentation selectors and flag tags, which stay with their emoji whatever follows."""
    base = neighbours(codes, positions - 1)
    follows_visible = np.diff(positions, prepend=-1) > 1
    inside = (roles == Role.EMOJI_SELECTOR) & ((base == Near.EMOJI) | (base == Near.KEYCAP))
    inside &= follows_visible
    firsts = (codes.take(positions - 1, mode="clip") == _BLACK_FLAG).nonzero()[0]
    offsets = np.arange(_FLAGS.shape[1])
    tags = codes.take(positions[firsts, None] + offsets, mode="clip")
    is_flag = (tags[:, None] == _FLAGS).all(axis=2).any(axis=1)
    inside[firsts[is_flag, None] + offsets] = True
    return inside


def _explain_runs(
    codes: Codes, positions: Ints, roles: Bytes, right_to_left: bool
) -> tuple[Bytes, Spans]:
    follows = positions[1:] - positions[:-1] == 1
    if not np.count_nonzero(follows):  # As in nearly all prose.
        sides = neighbours(codes, positions + _SIDES)
        found = uses(roles, sides[0], sides[1], right_to_left=right_to_left)
        return found, singles(positions[found == 0]) if has_zero(found) else NO_SPANS
    opens = np.concatenate(([True], ~follows, [True]))
    bounds = opens.nonzero()[0]
    firsts, lengths = bounds[:-1], bounds[1:] - bounds[:-1]
    starts = positions.take(firsts)
    before = neighbours(codes, starts - 1).repeat(lengths)
    after = neighbours(codes, starts + lengths).repeat(lengths)
    found = uses(roles, before, after, right_to_left=right_to_left)
    # Selectors never follow one another, and a key held down repeats one character.
    found[1:][follows & (roles[1:] >= int(Role.STANDARD_SELECTOR))] = Use.UNEXPLAINED
    if np.count_nonzero(lengths >= LONGEST_EXPLAINED_RUN):
        characters = codes.take(positions)
        directional = (roles == int(Role.LEFTWARD)) | (roles == int(Role.RIGHTWARD))
        found[firsts[lengths > LONGEST_EXPLAINED_RUN]] = Use.UNEXPLAINED
        longest = firsts[lengths == LONGEST_EXPLAINED_RUN, None] + np.arange(LONGEST_EXPLAINED_RUN)
        uniform = (characters[longest] == characters[longest[:, :1]]).all(axis=1)
        found[longest[~uniform & ~directional[longest].all(axis=1), 0]] = Use.UNEXPLAINED
    if not has_zero(found):
        return found, NO_SPANS
    unexplained = np.minimum.reduceat(found, firsts) == 0
    found[unexplained.repeat(lengths)] = Use.UNEXPLAINED
    return found, spans_of(starts, starts + lengths)[unexplained]
