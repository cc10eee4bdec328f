"""The inputs that a command's paths stand for."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.document import Document
from wmtrace.inputs.documents.registry import is_media, parse_document
from wmtrace.inputs.reading import NothingToTestError, NotTextError, read_input

_VERSION_CONTROL = {".git", ".hg", ".svn"}
_WORD_LOCK_FILE = "~$"


@dataclass(frozen=True)
class Source:
    name: str
    """A path, or "-" for standard input."""
    folder: str | None = None
    """The named folder in which it was found."""
    problem: str | None = None

    @property
    def named(self) -> bool:
        return self.folder is None

    @property
    def leaves_folder(self) -> bool:
        """Whether it is a link to a place outside the folder in which it was found."""
        if self.folder is None:
            return False
        return not Path(os.path.realpath(self.name)).is_relative_to(os.path.realpath(self.folder))

    def data(self) -> bytes:
        if self.problem:
            raise InputError(self.problem)
        return read_input(self.name)

    def read(self) -> Document:
        return parse_document(self.data(), self.name)

    def may_skip(self, error: InputError) -> bool:
        """Folders hold pictures and empty files. Anything else that cannot be read is a failure."""
        return not self.named and holds_no_text(self.name, error)


def holds_no_text(name: str, error: InputError) -> bool:
    """Whether a file that failed with `error` is known to have nothing to test."""
    is_binary = isinstance(error, NotTextError)
    return isinstance(error, NothingToTestError) or (is_binary and is_media(name))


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
        for name in folders:
            path = os.path.join(parent, name)
            if Source(path, folder).leaves_folder:
                yield Source(path, folder, "this links to another folder. Name it to include it.")
        for name in sorted(files):
            path = os.path.join(parent, name)
            # Reading a pipe would never end.
            if os.path.isfile(path) and not name.startswith(_WORD_LOCK_FILE):
                yield Source(path, folder)
    for error in errors:
        problem = f"the folder cannot be read ({error.strerror}). Check its permissions."
        yield Source(str(error.filename), folder, problem)
