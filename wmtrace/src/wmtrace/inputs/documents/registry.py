"""The formats that are read. A new one is a module in `formats/` and a line in `FORMATS`."""

import os
import re
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from io import BytesIO
from itertools import accumulate
from pathlib import PurePath
from zipfile import BadZipFile, ZipFile

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.document import Document
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.reading import (
    NothingToTestError,
    NotTextError,
    check_size,
    read_bytes,
    refuse_keyring,
    require_content,
)


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    """Has `read(File) -> Extract`, and is imported only when a file needs it."""
    suffixes: str = ""
    signature: bytes | None = None
    """A pattern for the first bytes, which overrules the suffix."""
    member: str | None = None
    """How the name of a file begins that marks a zip as this format."""
    opening: bytes | None = None
    """A pattern for the first bytes, trusted only where there is no suffix."""


_ZIP = b"PK\3\4"
_OPEN_DOCUMENT = _ZIP + rb"(?s:.{26})mimetypeapplication/vnd\.oasis\.opendocument\."
_HTML = rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)[\s>]"
_MAIL = rb"(?i)(?:[a-z][\w-]*:.*\n(?:[ \t].*\n)*+)*?mime-version:"
_RECOGNISED_BYTES = 2**16

TEXT = Format("text", ".formats.text")
HTML = Format("html", ".formats.html", ".html .htm .xhtml", opening=_HTML)
FORMATS = (
    TEXT,
    HTML,
    Format("pdf", ".formats.pdf", ".pdf", b"%PDF-"),
    Format("rtf", ".formats.rtf", signature=rb"\{\\rtf"),
    Format("docx", ".formats.word", ".docx .docm .dotx", member="word/document"),
    Format("pptx", ".formats.powerpoint", ".pptx .pptm .ppsx .potx", member="ppt/presentation.xml"),
    Format("odt", ".formats.opendocument", ".odt .ott", _OPEN_DOCUMENT + b"text"),
    Format("odp", ".formats.opendocument", ".odp", _OPEN_DOCUMENT + b"presentation"),
    Format("eml", ".formats.mail", ".eml", opening=_MAIL),
)
# Documents of prose that no reader here opens, and what each can be saved as.
_UNREAD = {
    **dict.fromkeys((".doc", ".pages", ".wpd"), ".docx"),
    ".epub": ".pdf",
    ".ppt": ".pptx",
    ".msg": ".eml",
}
_ESCAPES_UNREAD = (
    "This JSON was read as one text, and escapes such as \\u200b were not expanded. To test the "
    "texts in it, give wmtrace scan a JSON Lines file."
)


def read_document(path: str | os.PathLike[str]) -> Document:
    """The text of a file in any format that WMTrace reads, with the place of each part."""
    return parse_document(read_bytes(path), os.fspath(path))


def parse_document(data: bytes, name: str) -> Document:
    """The document in `data`. `name` is its file name, or anything without a suffix."""
    check_size(len(data))
    kind = format_of(require_content(data), name)
    suffix = PurePath(name).suffix.lower()
    try:
        found = extract(File(data, name), kind)
    except NotTextError:
        if suffix not in _UNREAD:
            raise
        message = f"WMTrace does not read {suffix} files. Save it as {_UNREAD[suffix]} or as text."
        raise NotTextError(message) from None
    if suffix in (".json", ".jsonl", ".ndjson"):
        found.limits.append(_ESCAPES_UNREAD)
    names, texts = zip(*found.parts or [("", "")], strict=True)
    text = refuse_keyring("".join(texts))
    if not text or (kind is not TEXT and text.isspace() and "\t" not in text):
        raise NothingToTestError("the document is empty. Supply one with some text in it.")
    starts = [0, *accumulate(map(len, texts[:-1]))]
    limits = tuple(dict.fromkeys(found.limits))
    return Document(text, kind.name, sha256(data).hexdigest(), limits, starts, names)


def format_of(data: bytes, name: str) -> Format:
    """By signature, then by suffix. Only input without a suffix is recognised by its wording."""
    suffix = PurePath(name).suffix.lower()
    start = data[:_RECOGNISED_BYTES]
    members = _members(data)
    for each in FORMATS:
        if each.signature and re.match(each.signature, start):
            return each
        if each.member and any(member.startswith(each.member) for member in members):
            return each
    for each in FORMATS:
        if suffix in each.suffixes.split():
            return each
        if not suffix and each.opening and re.match(each.opening, start):
            return each
    return TEXT


def extract(file: File, kind: Format) -> Extract:
    try:
        return import_module(kind.module, __package__).read(file)
    except RecursionError:
        raise InputError("the document is nested too deeply. Save it as plain text.") from None


def _members(data: bytes) -> list[str]:
    if not data.startswith(_ZIP):
        return []
    try:
        return ZipFile(BytesIO(data)).namelist()
    except (BadZipFile, NotImplementedError, ValueError):
        return []
