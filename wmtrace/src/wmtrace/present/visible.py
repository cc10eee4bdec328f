"""Text with the invisible made visible."""

import re
from collections.abc import Iterator

from rich.text import Text

from wmtrace.characters.unicode.lookalikes import IDENTICAL
from wmtrace.characters.unicode.tables import INVISIBLES, ODD_SPACES
from wmtrace.present.text import inert

_BEFORE = 30
_AFTER = 40
_MOST_PIECES = 40
_LONGEST_PLAIN = 90
_LONGEST_SPELT_RUN = 3
_STYLE = "reverse magenta"
_TWINS = "".join(IDENTICAL)
_SPECIAL = re.compile(
    rf"(?P<hidden>[{INVISIBLES}{ODD_SPACES}]+)"
    r"|(?P<trailing>(?<![ \t])[ \t]++(?=[\r\n]|\Z))"
    rf"|(?P<twin>(?<=[A-Za-z])[{_TWINS}]+|(?<![{_TWINS}])[{_TWINS}]++(?=[A-Za-z]))"
    r"|(?P<end>[\r\n]+)"
)


def pieces(text: str, start: int, end: int) -> Iterator[tuple[str, bool]]:
    """Stretches of `text[start:end]`, each with whether it is a label for something unseen."""
    for match in _SPECIAL.finditer(text, start, end):
        yield text[start : match.start()], False
        yield _label(match), match.lastgroup != "end"
        start = match.end()
    yield text[start:end], False


def excerpt(text: str, start: int, end: int) -> tuple[Text, int]:
    """The start of a finding amid its line, and the offset up to which that reaches."""
    earliest = max(0, start - _BEFORE)
    first = max(text.rfind(each, earliest, start) + 1 for each in "\r\n") or earliest
    last = end + len(re.split("[\r\n]", text[end : end + _AFTER])[0].rstrip(" \t"))
    shown = Text("…" if first and text[first - 1] not in "\r\n" else "")
    for count, (piece, is_label) in enumerate(pieces(text, first, last)):
        if count == _MOST_PIECES or len(shown) > 3 * _LONGEST_PLAIN:
            return shown.append("…"), last
        if len(piece) > _LONGEST_PLAIN:
            piece = f"{piece[: _LONGEST_PLAIN // 2]}…{piece[-_LONGEST_PLAIN // 2 :]}"
        shown += inert(piece, _STYLE if is_label else "")
    return shown.append("…" if text[last : last + 1].strip("\r\n") else ""), last


def _label(match: re.Match[str]) -> str:
    size = match.end() - match.start()
    if match.lastgroup == "end":
        return "⏎"
    if match.lastgroup == "trailing":
        return match[0][:_LONGEST_PLAIN].replace(" ", "·").replace("\t", "→")
    if match.lastgroup == "twin":
        return f"⟨{match[0]}⟩"
    if size > _LONGEST_SPELT_RUN:
        return f"⟨{size:,} hidden⟩"
    return f"⟨{' '.join(f'U+{ord(character):04X}' for character in match[0])}⟩"
