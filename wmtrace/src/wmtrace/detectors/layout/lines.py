"""Undoing reply quoting, line wrapping, hyphenation and collapsed paragraph breaks."""

import re
from typing import NamedTuple

from wmtrace.core.edits import Edit, Edited
from wmtrace.tokens.chunks import chunk_bounds

_QUOTE_MARKS = re.compile(r"^ ?(?:> ?)+", re.MULTILINE)
_QUOTED_LINES = re.compile(r">[^\n]*+\n ?>(?!>> )")
_SINGLE_BREAK = re.compile(r"\n(?<!\n\n)(?!\n)")  # With none, no line is joined or parted.
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]|#{1,6})\s")
_CLAUSE_ENDS = tuple(".!?:;\"')]}*\u2019\u201d\u3002\uff01\uff1f\uff1a")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]")
_JUSTIFYING_SPACES = re.compile(r"  (?<=\S  ) *+(?=\S)")
_FENCE = "```"

# Lines are wrapped to widths between these, from a newspaper's column to a landscape page.
_NARROWEST = 20
_WIDEST = 160
# A line's width is judged by this many lines on each side, as a page may have several columns.
_NEIGHBOURS = 4
# In proportional type, lines of equal width differ in their count of characters.
_FULL = 0.85


def rejoin_lines(source: Edited) -> Edited:
    result = source
    if _QUOTED_LINES.search(source.text):
        result = result.substitute(_QUOTE_MARKS, "")
    text = result.text
    chunks = chunk_bounds(text) if _SINGLE_BREAK.search(text) else ()
    result = result.apply(
        edit for start, end in chunks for edit in _line_breaks(text[start:end], start)
    )
    return source if result is source else result.substitute(_JUSTIFYING_SPACES, " ")


class _Break(NamedTuple):
    """The white space between two lines of prose."""

    start: int
    end: int
    line: str
    following: str
    indentation: int
    """Of the following line."""
    is_single: bool
    mid_sentence: bool


def _line_breaks(text: str, origin: int) -> list[Edit]:
    """Breaks that may be either kind are changed only where others are clearly of that kind."""
    breaks = _prose_breaks(text, origin)
    is_wrapped = any(each.mid_sentence and each.is_single for each in breaks)
    lengths = [len(each.line) for each in breaks]
    joins: list[Edit] = []
    paragraphs: list[Edit] = []
    is_collapsed = False
    for index, each in enumerate(breaks):
        # The end of a page or a column can put a blank line in the middle of a sentence.
        if is_wrapped and each.mid_sentence:
            joins.append(_join(each))
        elif not each.is_single:
            continue
        elif is_wrapped and _is_full(lengths, index, each.following):
            joins.append(_join(each))
        elif each.line.endswith((*_CLAUSE_ENDS, ",", _FENCE)):
            is_collapsed |= _models_leave_a_blank_line(each.line, each.following)
            paragraphs.append((each.start, each.end - each.indentation, "\n\n"))
    return sorted(joins + paragraphs) if is_collapsed else joins


def _prose_breaks(text: str, origin: int) -> list[_Break]:
    breaks: list[_Break] = []
    line = ""
    line_end = 0
    blank_lines = 0
    in_code = False
    for raw in text.split("\n"):
        if following := raw.strip():
            indentation = raw.index(following[0])
            start = origin + indentation
            if line and not in_code:
                mid_sentence = _breaks_a_sentence(line, following)
                breaks.append(
                    _Break(
                        line_end, start, line, following, indentation, not blank_lines, mid_sentence
                    )
                )
            line = following
            line_end = start + len(line)
            blank_lines = 0
            in_code ^= line.startswith(_FENCE)
        else:
            blank_lines += 1
        origin += len(raw) + 1
    return breaks


def _breaks_a_sentence(line: str, following: str) -> bool:
    opening = following[0]
    continues = opening.isalpha() and not opening.isupper()
    return continues and _NARROWEST <= len(line) <= _WIDEST and not line.endswith(_CLAUSE_ENDS)


def _opens_a_block(line: str) -> bool:
    return bool(_LIST_ITEM.match(line)) or line.startswith(_FENCE)


def _is_full(lengths: list[int], index: int, following: str) -> bool:
    """Whether the next word would not have fitted on the line."""
    width = max(lengths[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1])
    needed = lengths[index] + 1 + len(following.partition(" ")[0])
    fills = _NARROWEST <= width <= _WIDEST and needed > _FULL * width
    return fills and not _opens_a_block(following)


def _join(wrap: _Break) -> Edit:
    start, end, line, following = wrap[:4]
    if line[-1] in "-\u2010" and line[-2:-1].isalnum():
        # Most hyphens that end a line between two letters are the typesetter's.
        splits_a_word = line[-2].isalpha() and following[0].islower()
        return start - splits_a_word, end, ""
    is_unspaced = not line.isascii() and _UNSPACED_SCRIPT.match(line[-1])
    return start, end, "" if is_unspaced else " "


def _models_leave_a_blank_line(line: str, following: str) -> bool:
    """They do between paragraphs, and between a sentence and the list or code that it opens."""
    if len(line) < _NARROWEST or _LIST_ITEM.match(line):
        return False
    if _opens_a_block(following):
        return line.endswith(":") or following.startswith("1. ")
    return line.endswith((".", "!", "?", "\u3002")) and not following[0].islower()
