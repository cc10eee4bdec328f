"""Undoing reply quoting, line wrapping, hyphenation and collapsed paragraph breaks."""

import re
from itertools import chain

from wmtrace.core.edits import Edit, Edited
from wmtrace.tokens.chunks import chunk_bounds

_QUOTE_MARKS = re.compile(r"^ ?(?:> ?)+", re.MULTILINE)
_QUOTED_LINES = re.compile(r">[^\n>]*+\n ?>(?!>> )")
_SINGLE_BREAK = re.compile(r"\n(?<!\n\n)(?!\n)")  # With none, no line is joined or parted.
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]|#{1,6})\s")
_CLAUSE_ENDS = ".!?:;\"')]}*\u2019\u201d\u3002\uff01\uff1f\uff1a"
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]")
_JUSTIFYING_SPACES = re.compile(r"  (?<=\S  ) *+(?=\S)")
_FENCE = "```"
_PARAGRAPH_ENDS = (*_CLAUSE_ENDS, ",", _FENCE)

# Lines are wrapped to widths between these, from a newspaper's column to a landscape page.
_NARROWEST = 20
_WIDEST = 160
# A line's width is judged by this many lines on each side, as a page may have several columns.
_NEIGHBOURS = 4
# In proportional type, lines of equal width differ in their count of characters.
_FULL = 0.85

_Break = tuple[int, int, str, str, int, bool, bool]
"""The white space between two lines of prose: its start and end, the two lines, the second's
indent, whether it has no blank line, and whether it cuts a sentence. A plain tuple, as one is
made for every line."""


def rejoin_lines(source: Edited) -> Edited:
    result = source
    if _QUOTED_LINES.search(source.text):
        result = result.substitute(_QUOTE_MARKS, "")
    text = result.text
    chunks = chunk_bounds(text) if _SINGLE_BREAK.search(text) else ()
    edits = (_line_breaks(text[start:end], start) for start, end in chunks)
    result = result.apply(chain.from_iterable(edits))
    return source if result is source else result.substitute(_JUSTIFYING_SPACES, " ")


def _line_breaks(text: str, origin: int) -> list[Edit]:
    """Breaks that may be either kind are changed only where others are clearly of that kind."""
    breaks = _prose_breaks(text, origin)
    is_wrapped = any(is_single and mid_sentence for *_, is_single, mid_sentence in breaks)
    lengths = [len(each[2]) for each in breaks]
    joins: list[Edit] = []
    paragraphs: list[Edit] = []
    is_collapsed = False
    for index, (start, end, line, following, indent, is_single, mid_sentence) in enumerate(breaks):
        # The end of a page or a column can put a blank line in the middle of a sentence.
        if is_wrapped and (mid_sentence or (is_single and _is_full(lengths, index, following))):
            joins.append(_join(start, end, line, following))
        elif is_single and line.endswith(_PARAGRAPH_ENDS):
            is_collapsed = is_collapsed or _models_leave_a_blank_line(line, following)
            paragraphs.append((start, end - indent, "\n\n"))
    return sorted(joins + paragraphs) if is_collapsed else joins


def _prose_breaks(text: str, origin: int) -> list[_Break]:
    breaks: list[_Break] = []
    line = ""
    line_end = 0
    is_single = True
    in_code = False
    has_fence = _FENCE in text
    for raw in text.split("\n"):
        if following := raw.strip():
            opening = following[0]
            indent = raw.index(opening)
            start = origin + indent
            if line and not in_code:
                mid_sentence = (
                    opening.isalpha()
                    and line[-1] not in _CLAUSE_ENDS
                    and not opening.isupper()
                    and _NARROWEST <= len(line) <= _WIDEST
                )
                breaks.append((line_end, start, line, following, indent, is_single, mid_sentence))
            line = following
            line_end = start + len(line)
            is_single = True
            in_code ^= has_fence and line.startswith(_FENCE)
        else:
            is_single = False
        origin += len(raw) + 1
    return breaks


def _opens_a_block(line: str) -> bool:
    return bool(_LIST_ITEM.match(line)) or line.startswith(_FENCE)


def _is_full(lengths: list[int], index: int, following: str) -> bool:
    """Whether the next word would not have fitted on the line."""
    width = max(lengths[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1])
    needed = lengths[index] + 1 + len(following.partition(" ")[0])
    fills = _NARROWEST <= width <= _WIDEST and needed > _FULL * width
    return fills and not _opens_a_block(following)


def _join(start: int, end: int, line: str, following: str) -> Edit:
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
