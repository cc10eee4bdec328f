"""What only pypdf tells: the hidden characters that PDFium drops, and how often forms are drawn.

PDFium takes a glyph that repeats in one place for fake bold, so it thins any zero-width run. It
also drops astral characters from `ActualText`. pypdf keeps both, but is ten times slower and
garbles some fonts, so it reads only the pages concerned and supplies only those characters.
"""

import logging
import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple

from pypdf import PdfReader
from pypdf.generic import TextStringObject, create_string_object
from rapidfuzz.distance import Levenshtein

from wmtrace.inputs.documents.concealment import Run
from wmtrace.inputs.documents.formats.pdf.content import DROPPABLE

_SHOWING = (b"Tj", b"TJ", b"'", b'"')
_DRAWN = re.compile(rb"(/[^\s/]+)\s+Do\b")
_PIECE = re.compile(rf"(?P<run>{DROPPABLE.pattern})|\S| ")
_SHORTEST_PLACED_ANYWAY = 4

# pypdf logs each flaw that it works around. With no handler, those go to the terminal unescaped.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


class SecondReader:
    """pypdf raises almost every built-in error on a damaged file, and so may these methods."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._costs: dict[int, int] = {}

    @cached_property
    def _reader(self) -> PdfReader:
        return PdfReader(BytesIO(self._data))

    def drawn_bytes(self) -> int:
        """The size of all pages' content, with each form counted as often as it is drawn."""
        return sum(
            self._drawn(contents.get_data(), page)
            for page in self._reader.pages
            if (contents := page.get_contents()) is not None
        )

    def _drawn(self, content: bytes, owner: Any) -> int:
        total = len(content)
        resources = owner["/Resources"] if "/Resources" in owner else {}  # noqa: SIM401
        forms = resources["/XObject"] if "/XObject" in resources else {}  # noqa: SIM401
        for name, count in Counter(_DRAWN.findall(content)).items():
            form: Any = forms.get(name.decode("latin-1"))
            if form is None or (form := form.get_object()).get("/Subtype") != "/Form":
                continue
            if id(form) not in self._costs:
                self._costs[id(form)] = 0  # PDFium does not follow a form into itself.
                inner = form if "/Resources" in form else owner
                self._costs[id(form)] = self._drawn(form.get_data(), inner)
            total += count * self._costs[id(form)]
        return total

    def restore(self, page: int, runs: list[Run]) -> list[Run]:
        """`runs`, with each dropped stretch put back after the letter that it follows."""
        theirs = self._reader.pages[page].extract_text(visitor_operand_before=_Visitor().visit)
        theirs = theirs.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return _with_stretches(runs, theirs)


class _Stretch(NamedTuple):
    text: str
    is_inside_word: bool


def _with_stretches(runs: list[Run], theirs: str) -> list[Run]:
    wanted = _placed_stretches(theirs, _letters("".join(run.text for run in runs)))
    letters = 0

    def replaced(piece: re.Match[str]) -> str:
        nonlocal letters
        stretch = wanted.get(letters)
        if piece["run"]:
            return "" if stretch else piece[0]
        if piece[0] == " ":  # PDFium sees a gap where it dropped glyphs.
            return "" if stretch and stretch.is_inside_word else " "
        letters += 1
        return piece[0] + (wanted[letters].text if letters in wanted else "")

    restored = [run._replace(text=_PIECE.sub(replaced, run.text)) for run in runs]
    return [Run(wanted[0].text), *restored] if 0 in wanted else restored


def _placed_stretches(theirs: str, our_letters: str) -> dict[int, _Stretch]:
    """The stretches of `theirs`, by how many of our letters go before each."""
    blocks = Levenshtein.opcodes(_letters(theirs), our_letters).as_list()
    starts = [block[1] for block in blocks]
    placed: dict[int, _Stretch] = {}
    count = done = 0
    for match in DROPPABLE.finditer(theirs):
        count += len(_letters(theirs[done : match.start()]))
        done = match.end()
        at = 0
        if count:
            tag, their_start, _, our_start, our_end = blocks[bisect_right(starts, count - 1) - 1]
            if tag != "equal" and len(match[0]) < _SHORTEST_PLACED_ANYWAY:
                continue
            at = min(our_start + count - their_start, our_end)
        beside = theirs[match.start() - 1 : match.start()] + theirs[done : done + 1]
        earlier = placed[at].text if at in placed else ""
        placed[at] = _Stretch(earlier + match[0], len(beside) == 2 and beside.isalpha())
    return placed


def _letters(text: str) -> str:
    return "".join(DROPPABLE.sub("", text).split())


class _Visitor:
    """Puts each span's ActualText in place of its glyphs, before pypdf reads them."""

    def __init__(self) -> None:
        self._spans: list[bool] = []
        self._pending = ""

    def visit(self, operator: bytes, operands: list[Any], *_: object) -> None:
        if operator in (b"BDC", b"BMC"):
            properties = operands[-1] if operands else None
            actual = properties.get("/ActualText") if isinstance(properties, dict) else None
            if actual is not None and not any(self._spans):
                self._pending = _text_of(actual)
            self._spans.append(actual is not None)
        elif operator == b"EMC" and self._spans:
            self._spans.pop()
        elif operator in _SHOWING and operands and any(self._spans):
            text, self._pending = TextStringObject(self._pending), ""
            operands[-1] = [text] if operator == b"TJ" else text


def _text_of(value: Any) -> str:
    text = value if isinstance(value, str) else create_string_object(bytes(value))
    return str(text) if isinstance(text, str) else ""
