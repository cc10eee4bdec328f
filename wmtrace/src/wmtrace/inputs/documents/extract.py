"""What the reader of a format takes, and what it gives."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass, replace

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.concealment import (
    Concealed,
    Concealment,
    Hiding,
    Run,
    addresses_a_model,
    ordinary_use,
)
from wmtrace.inputs.documents.document import Span, Unread, without
from wmtrace.inputs.reading import decode

MOST_EXPANDED_BYTES = 512 * 2**20
MOST_EXPANSION = 200
MOST_ENCLOSED_FILES = 100_000
DEEPEST_ENCLOSURE = 8
_ALWAYS_ALLOWED_BYTES = 8 * 2**20
_MOST_SEARCHED_CHARACTERS = 2**30  # In looking for a visible copy of each concealed passage.

HIDDEN_CHARACTERS = (
    "\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0000-\U0010ffff"
)
"""Those that carry data, as the inside of a character class."""
_NOT_BLANK = re.compile(r"\S")
_TAB_AFTER_SPACES = re.compile(r" \t[ \t]{0,80}\r?\n")


class Budget:
    """How far one input may still expand, over all the files inside it."""

    def __init__(self, size: int) -> None:
        self._bytes = min(MOST_EXPANDED_BYTES, _ALWAYS_ALLOWED_BYTES + MOST_EXPANSION * size)
        self._files = MOST_ENCLOSED_FILES

    def spend(self, size: int) -> None:
        if size > self._bytes:
            raise InputError(
                f"it expands past the limit of {MOST_EXPANDED_BYTES >> 20} MiB or "
                f"{MOST_EXPANSION} times the file's size. Save its text as a plain text file."
            )
        self._bytes -= size

    def count_file(self) -> None:
        self._files -= 1
        if self._files < 0:
            raise InputError(f"it holds over {MOST_ENCLOSED_FILES:,} files. Split it into parts.")


@dataclass(frozen=True)
class File:
    data: bytes
    name: str
    budget: Budget
    depth: int = 0
    declared_encoding: str | None = None
    """As its container names it."""
    stylesheets: tuple[str, ...] = ()
    """Those that its container holds."""
    in_mail: bool = False

    @classmethod
    def outermost(cls, data: bytes, name: str) -> "File":
        return cls(data, name, Budget(len(data)))

    def enclosed(self, data: bytes, name: str) -> "File":
        self.budget.count_file()
        return File(data, name, self.budget, self.depth + 1)

    def text(self) -> str:
        return decode(self.data, declared=self.declared_encoding).text

    def mail_bytes(self) -> bytes:
        """As mail is sent, though an editor saved it as UTF-16, or ended or padded its lines."""
        is_wide = b"\0" in self.data[:4]
        data = self.text().encode() if is_wide else self.data.removeprefix(BOM_UTF8)
        data = data if b"\n" in data else data.replace(b"\r", b"\n")
        if b"\n\n" not in data and b"\n\r\n" not in data:
            data = b"\n".join(line.rstrip() for line in data.split(b"\n"))
        return data.lstrip()


class Extract:
    """What a reader found, gathered in order. The fields are those of `Document`."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._unjudged: list[Concealed] = []
        self.length = 0
        self.part_starts: list[int] = []
        self.part_names: list[str] = []
        self.limits: list[str] = []
        self.unread: list[Unread] = []
        self.concealed: list[Concealed] = []
        self.outside_body: list[Span] = []

    @property
    def text(self) -> str:
        self._pieces = ["".join(self._pieces)]
        return self._pieces[0]

    def add(self, place: str, text: str, end: str = "\n\n", *, in_body: bool = True) -> None:
        self.add_runs(place, [Run(text)], end, in_body=in_body)

    def add_runs(
        self, place: str, runs: Iterable[Run], end: str = "\n\n", *, in_body: bool = True
    ) -> None:
        start = self.length
        self.part_starts.append(start)
        self.part_names.append(place)
        for text, concealment in runs:
            if concealment:
                self._unjudged.append(Concealed(self.length, self.length + len(text), *concealment))
            self.extend(text)
        self.extend(end)
        if not in_body:
            self.outside_body.append((start, self.length))

    def extend(self, text: str) -> None:
        """Continue the last part."""
        self._pieces.append(text)
        self.length += len(text)

    def add_aside(self, place: str, text: str) -> None:
        """Words that are not displayed with the body, such as a title or alternative text."""
        if text.strip():
            concealment = Concealment(Hiding.METADATA) if addresses_a_model(text) else None
            self.add_runs(place, [Run(text, concealment)], in_body=False)

    def add_technical(self, place: str, text: str) -> None:
        """Markup and settings are not prose, so they are kept only if they could hide something."""
        if not text.isascii() or addresses_a_model(text):
            self.add_aside(place, text)

    def add_line_ends(self, source: str) -> None:
        """A parser drops whitespace at the ends of a source's lines, but data can lie there."""
        if _TAB_AFTER_SPACES.search(source):
            ends = (line[len(line.rstrip(" \t")) :] for line in source.splitlines())
            self.add("whitespace at the ends of the source's lines", "\n".join(ends), in_body=False)

    def add_unread(self, place: str, error: InputError) -> None:
        self.unread.append(Unread(place, str(error).partition(". ")[0].rstrip(".")))

    def include(self, place: str, other: "Extract", *, in_body: bool = True) -> None:
        def within(inner: str) -> str:
            return ", ".join(filter(None, (place, inner)))

        def moved(spans: list[Concealed]) -> list[Concealed]:
            return [replace(each, start=each.start + shift, end=each.end + shift) for each in spans]

        shift = self.length
        self.part_starts += [start + shift for start in other.part_starts]
        self.part_names += map(within, other.part_names)
        self.limits += other.limits
        self.unread += [Unread(within(inner), reason) for inner, reason in other.unread]
        self.concealed += moved(other.concealed)
        self._unjudged += moved(other._unjudged)
        outside = other.outside_body if in_body else [(0, other.length)]
        self.outside_body += [(start + shift, end + shift) for start, end in outside]
        self.extend(other.text)

    def judge_concealment(self) -> None:
        """Join the concealed runs into passages, and decide which have an ordinary use."""
        if not self._unjudged:
            return
        text = self.text
        passages = _joined(text, self._unjudged)
        unseen = [*self.outside_body, *((each.start, each.end) for each in passages)]
        shown = " ".join(without(text, unseen).split())[: _MOST_SEARCHED_CHARACTERS // len(unseen)]
        for passage in passages:
            words = text[passage.start : passage.end]
            if any(map(str.isalnum, words)):
                start = passage.end - len(words.lstrip())
                end = passage.start + len(words.rstrip())
                use = ordinary_use(words, passage.ordinary_use, shown)
                self.concealed.append(Concealed(start, end, passage.how, use))
        self.concealed.sort(key=lambda each: each.start)
        self._unjudged = []


def _joined(text: str, runs: list[Concealed]) -> list[Concealed]:
    passages = runs[:1]
    for run in runs[1:]:
        last = passages[-1]
        is_alike = (run.how, run.ordinary_use) == (last.how, last.ordinary_use)
        stands_alone = run.how in (Hiding.COMMENT, Hiding.METADATA)
        if is_alike and not stands_alone and not _NOT_BLANK.search(text, last.end, run.start):
            passages[-1] = replace(last, end=run.end)
        else:
            passages.append(run)
    return passages
