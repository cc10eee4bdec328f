"""Marking a file in its own format, once or for each of a list of recipients."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from wmtrace import characters
from wmtrace.characters.codecs.zero_width import LARGEST_PAYLOAD
from wmtrace.characters.embedding import NO_ROOM, places_for_marks, write_mark
from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.inputs.documents import markup, parse_document
from wmtrace.inputs.documents.archives import opened
from wmtrace.inputs.documents.editing import TextFile, as_references, rewrite_zip
from wmtrace.inputs.documents.extract import File
from wmtrace.inputs.documents.formats import markdown
from wmtrace.inputs.documents.registry import HTML, MARKDOWN, Format, format_of
from wmtrace.keyring import Keyring, marking_secret

MOST_RECIPIENTS = 10_000
_LONGEST_STEM_BYTES = 120


class MarkedFile(NamedTuple):
    data: bytes
    converted_from: str | None = None
    """The encoding of a text file that had to become UTF-8 to hold the mark."""


class Copy(NamedTuple):
    recipient: str
    file_name: str
    """Safe on every system, and different for each recipient."""
    data: bytes
    converted_from: str | None = None


class _Source:
    """One text or piece of markup, with the places for its marks."""

    def __init__(self, data: bytes, kind: Format) -> None:
        self.file = TextFile(data)
        text = self.file.text
        if kind.vocabulary:
            self._view = markup.prose(text, kind.vocabulary)
        else:
            spans = markdown.outside_code(text) if kind is MARKDOWN else [(0, len(text))]
            self._view = markup.View(text, (markup.Piece(a, b, text[a:b]) for a, b in spans))
        self.places = places_for_marks(self._view.text)

    def marked(self, mark: str, escape: Callable[[str], str] = str) -> str:
        return self._view.edited(((place, place, mark) for place in self.places), escape)


class Cover:
    """A file that is ready to be marked, any number of times."""

    def __init__(self, data: bytes, name: str) -> None:
        self._data = data
        self._name = name
        self._kind = kind = format_of(data, name)
        document = parse_document(data, name)
        if kind.name == "text" or kind is HTML:
            self._sources = {name: _Source(data, kind)}
        elif kind.marked_members:
            with opened(File.outermost(data, name), kind.name) as archive:
                members = (
                    each for each in archive.names if re.fullmatch(kind.marked_members, each)
                )
                self._sources = {each: _Source(archive.read(each), kind) for each in members}
        else:
            raise InputError(
                f"{kind.name} files cannot be marked. Use text, HTML, docx, pptx, odt or odp."
            )
        places_for_marks(document.text)  # Refuses an earlier mark in any other part too.

    @property
    def capacity(self) -> int:
        """The largest payload, in bytes."""
        return LARGEST_PAYLOAD if any(each.places for each in self._sources.values()) else 0

    def marked(self, mark: str) -> MarkedFile:
        if not self.capacity:
            raise InputError(NO_ROOM)
        if self._kind.marked_members:
            file = File.outermost(self._data, self._name)
            return MarkedFile(
                rewrite_zip(
                    file, self._kind.name, lambda name, data: self._member(name, data, mark)
                )
            )
        source = self._sources[self._name]
        text = source.marked(mark, as_references if self._kind is HTML else str)
        try:
            return MarkedFile(source.file.encode(text))
        except UnicodeEncodeError:
            return MarkedFile(text.encode("utf-8-sig"), source.file.encoding)

    def _member(self, name: str, data: bytes, mark: str) -> bytes:
        source = self._sources.get(name)
        return source.file.encode(source.marked(mark), "xmlcharrefreplace") if source else data


def embed_file(
    data: bytes,
    name: str,
    payload: str | bytes,
    *,
    keyring: Keyring | None = None,
    key: str | None = None,
) -> MarkedFile:
    """`embed`, for the bytes of a text, HTML, Word, PowerPoint or OpenDocument file.

    >>> marked = embed_file(b"<p>The board met.</p>", "page.html", "copy 7")
    >>> document = wmtrace.parse_document(marked.data, "page.html")
    >>> wmtrace.inspect_document(document).result["findings"][0]["payload"]
    'copy 7'
    """
    secret = marking_secret(keyring, key)
    return Cover(data, name).marked(write_mark(payload, secret=secret))


def mark_copies(
    data: bytes, name: str, recipients: Iterable[str], *, keyring: Keyring, key: str | None = None
) -> Iterator[Copy]:
    """A copy for each recipient, whose name only the key can read from it.

    Whatever is wrong with the file or the list is raised at the call, before the first copy.

    >>> keyring = wmtrace.Keyring({"leaks": {"dialect": "zero-width", "key": "a long secret"}})
    >>> ann, bo = mark_copies(b"The board met.", "memo.txt", ["Ann Lee", "Bo"], keyring=keyring)
    >>> ann.file_name, wmtrace.trace(ann.data.decode(), keyring=keyring)
    ('memo-Ann-Lee.txt', ['Ann Lee'])
    """
    names = _checked(recipients)
    secret = keyring.select(key, dialect="zero-width").secret
    cover = Cover(data, name)
    if not cover.capacity:
        raise InputError(NO_ROOM)
    # All marks are of one length, or the length would tell whose each is.
    longest = max(len(each.encode()) for each in names)

    def copies() -> Iterator[Copy]:
        for done, (recipient, file_name) in enumerate(file_names(name, names).items()):
            progress.report("Marking copies", done, len(names))
            mark = write_mark(recipient, secret=secret, padded_to=longest, is_recipient=True)
            yield Copy(recipient, file_name, *cover.marked(mark))

    return copies()


def parse_recipients(text: str) -> list[str]:
    """The names in a list of one name a line.

    >>> parse_recipients(" Ann Lee \\n\\nBo")
    ['Ann Lee', 'Bo']
    """
    return [name for line in text.splitlines() if (name := " ".join(line.split()))]


def trace(text: str, *, keyring: Keyring) -> list[str]:
    """Whose copies an excerpt comes from: each payload that a key of `keyring` authenticates.

    >>> keyring = wmtrace.Keyring({"leaks": {"dialect": "zero-width", "key": "a long secret"}})
    >>> trace(wmtrace.embed("The board met.", "Ann Lee", keyring=keyring), keyring=keyring)
    ['Ann Lee']
    """
    bundle = keyring.mask.findings(characters.inspect(text, secrets=keyring.secrets()))
    authentic = (each for each in bundle.result["findings"] if "key_id" in each)
    return list(dict.fromkeys(each["payload"] for each in authentic))


def file_names(name: str, recipients: list[str]) -> dict[str, str]:
    path = PurePath("copy.txt" if name == "-" else name)
    stem = path.stem.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    named: dict[str, str] = {}
    taken: set[str] = set()
    for number, recipient in enumerate(recipients, 1):
        label = re.sub(r"[^\w@]+", "-", recipient).strip("-")
        # Some file systems do not tell letter case apart.
        while not label or label.casefold() in taken:
            label = f"{label}-{number}".lstrip("-")
        taken.add(label.casefold())
        named[recipient] = f"{stem}-{label}{path.suffix}"
    return named


def _checked(recipients: Iterable[str]) -> list[str]:
    if isinstance(recipients, str):
        raise InputError("recipients must be a list of names. Use wmtrace.parse_recipients.")
    names = list(recipients)
    if not 0 < len(names) <= MOST_RECIPIENTS:
        raise InputError(f"list from 1 to {MOST_RECIPIENTS:,} recipients, one a line.")
    seen: set[str] = set()
    for name in names:
        if not name.strip() or not 0 < len(name.encode(errors="replace")) <= LARGEST_PAYLOAD:
            raise InputError(
                f'the name "{name[:80]}" is not from 1 to {LARGEST_PAYLOAD} bytes. Shorten it.'
            )
        if name in seen:
            raise InputError(
                f'"{name}" is listed twice, so a leak could not be traced to one copy. '
                "Tell the two apart, or remove one."
            )
        seen.add(name)
    return names
