"""The inputs that a command's paths stand for."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wmtrace.core.errors import InputError
from wmtrace.documents.document import Document
from wmtrace.documents.formats import parse_document
from wmtrace.reading import NotTextError, UnreadDocumentError, read_input

_VERSION_CONTROL = {".git", ".hg", ".svn"}
_WORD_LOCK_FILE = "~$"


@dataclass(frozen=True)
class Source:
    name: str
    """A path, or "-" for standard input."""
    named: bool = True
    """False for a file that was found in a folder."""
    problem: str | None = None

    def data(self) -> bytes:
        if self.problem:
            raise InputError(self.problem)
        return read_input(self.name)

    def read(self) -> Document:
        return parse_document(self.data(), self.name)

    def may_skip(self, error: InputError) -> bool:
        """Folders hold pictures and empty files. Anything else that cannot be read is a failure."""
        holds_no_prose = isinstance(error, NotTextError) and not isinstance(
            error, UnreadDocumentError
        )
        return holds_no_prose and not self.named


def walk(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Source]:
    """Each named file, and the files under each named folder in name order."""
    for path in (os.fspath(each) for each in paths):
        if path == "-" or not os.path.isdir(path):
            yield Source(path)
            continue
        found = _files_under(path)
        yield next(found, Source(path, problem="this folder holds no files. Check the path."))
        yield from found


def _files_under(folder: str) -> Iterator[Source]:
    errors: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(set(folders) - _VERSION_CONTROL)
        for name in sorted(files):
            path = os.path.join(parent, name)
            # Reading a pipe would never end.
            if os.path.isfile(path) and not name.startswith(_WORD_LOCK_FILE):
                yield Source(path, named=False)
    for error in errors:
        problem = f"the folder cannot be read ({error.strerror}). Check its permissions."
        yield Source(str(error.filename), named=False, problem=problem)
