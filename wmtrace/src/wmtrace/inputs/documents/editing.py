"""Files that are to be written again, with nothing changed but the characters concerned."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF32_BE
from collections.abc import Callable, Iterable
from copy import copy
from io import BytesIO
from zipfile import ZipFile

from wmtrace.core.edits import Edit
from wmtrace.core.errors import InputError
from wmtrace.inputs.documents import markup
from wmtrace.inputs.documents.archives import opened
from wmtrace.inputs.documents.extract import File
from wmtrace.inputs.documents.formats import json_strings
from wmtrace.inputs.documents.markup import View
from wmtrace.inputs.reading import decode

# Word ignores spaces at either end of a piece of text, unless it is told to keep them.
_UNPROTECTED_SPACE = re.compile("<w:t>(?= |[^<]* </w:t>)")


class TextFile:
    """A text that is written back in the encoding that it came in."""

    def __init__(self, data: bytes) -> None:
        decoded = decode(data)
        self.text = decoded.text
        self.encoding = decoded.encoding
        self._data = data

    def encode(self, text: str, errors: str = "strict") -> bytes:
        """`text` as this file would hold it. Raises UnicodeEncodeError if it cannot."""
        if text == self.text:
            return self._data
        encoding = self.encoding.removesuffix("-sig")
        # A codec of no stated byte order would write the machine's own.
        if encoding in ("utf-16", "utf-32"):
            encoding += "-be" if self._data.startswith((BOM_UTF16_BE, BOM_UTF32_BE)) else "-le"
        unchanged = self.text.encode(encoding, errors="replace")
        byte_order_mark = self._data[: len(self._data) - len(unchanged)]
        if len(byte_order_mark) > 4 or byte_order_mark + unchanged != self._data:
            raise InputError(
                f"the file is not consistent {self.encoding}, so writing it would change other "
                "bytes too. Save it as UTF-8 first."
            )
        return byte_order_mark + text.encode(encoding, errors)


class Editor:
    """A source, seen as the text that it stands for."""

    def __init__(self, source: str, view: Callable[[str], View]) -> None:
        self._view_of = view
        self.view = view(source)

    def apply(self, edits: Iterable[Edit]) -> str:
        """Edit the source so that its text changes by `edits`. Gives the new text."""
        before = self.view.source
        source = self.view.edited(edits)
        if len(_UNPROTECTED_SPACE.findall(source)) > len(_UNPROTECTED_SPACE.findall(before)):
            source = _UNPROTECTED_SPACE.sub('<w:t xml:space="preserve">', source)
        self.view = self._view_of(source)
        return self.view.text


def json_view(source: str) -> View:
    pieces = markup.expanded(source, 0, len(source), json_strings.ESCAPES, json_strings.unescape)
    return View(source, pieces)


def as_references(text: str) -> str:
    """Safe in any page, whatever encoding a browser takes it for."""
    return text.encode("ascii", "xmlcharrefreplace").decode()


def rewrite_zip(file: File, kind: str, change: Callable[[str, bytes], bytes]) -> bytes:
    """The same members in the same order, each passed with its name through `change`."""
    result = BytesIO()
    is_changed = False
    with opened(file, kind) as archive, ZipFile(result, "w") as written:
        written.comment = archive.zip.comment
        for member in archive.zip.infolist():
            before = archive.read(member)
            after = change(member.filename, before)
            is_changed |= after != before
            written.writestr(copy(member), after)
    return result.getvalue() if is_changed else file.data
