"""The documents and table rows under some paths, in a fixed order."""

import os
import zlib
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from wmtrace.core.errors import InputError
from wmtrace.inputs.corpus.tables import table_reader
from wmtrace.inputs.documents import Document, parse_document
from wmtrace.inputs.folders import walk
from wmtrace.inputs.reading import read_bytes


class Row(NamedTuple):
    source: str
    """A file's path, followed for a table by a colon and the row's number."""
    content: str | bytes | InputError
    """Text as it is, or a file's bytes, which are parsed later and perhaps elsewhere."""

    def document(self) -> Document:
        if isinstance(self.content, InputError):
            raise self.content
        if isinstance(self.content, bytes):
            return parse_document(self.content, self.source)
        digest = sha256(self.content.encode(errors="surrogatepass")).hexdigest()
        return Document(self.content, "text", digest)


def corpus_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Each file once, with folders walked."""
    files: dict[str, Path] = {}
    for source in walk(paths):
        # A subfolder that cannot be listed is kept, and becomes a row with an error.
        if source.named and (source.problem or not os.path.isfile(source.name)):
            problem = source.problem or "there is no such file or folder. Check the path."
            raise InputError(f"{source.name}: {problem}")
        files.setdefault(os.path.abspath(source.name), Path(source.name))
    return list(files.values())


def count_rows(files: Iterable[Path], field: str) -> int:
    return sum(sum(1 for _ in read_rows([f], field)) if table_reader(f) else 1 for f in files)


def read_rows(files: Iterable[Path], field: str) -> Iterator[Row]:
    """What cannot be read becomes a row that holds its error."""
    for path in files:
        try:
            if reader := table_reader(path):
                yield from (Row(f"{path}:{number}", cell) for number, cell in reader(path, field))
            else:
                yield Row(str(path), read_bytes(path))
        except InputError as error:
            yield Row(str(path), error)
        except (OSError, EOFError, UnicodeError, zlib.error) as error:
            message = f"the file is damaged or unreadable from here on ({error}). Copy it again."
            yield Row(str(path), InputError(message))
