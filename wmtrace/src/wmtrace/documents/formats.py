"""Choosing the reader for a file. Each reader is imported only when it is needed."""

import os
import re
from hashlib import sha256
from itertools import accumulate
from pathlib import PurePath

from wmtrace.core.errors import InputError
from wmtrace.documents.document import Document, Extract
from wmtrace.reading import (
    NothingToTestError,
    NotTextError,
    check_size,
    decode,
    read_bytes,
    refuse_keyring,
    require_content,
)

_BY_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".docx", ".docm", ".dotx"), "docx"),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx", ".potx"), "pptx"),
    **dict.fromkeys((".odt", ".ott"), "odt"),
    ".odp": "odp",
    ".eml": "eml",
    ".pdf": "pdf",
}
_OPEN_DOCUMENTS = {b"text": "odt", b"presentation": "odp"}
_MAIN_PARTS = {b"word/document": "docx", b"ppt/presentation.xml": "pptx"}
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
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_MAIL_HEADERS = re.compile(rb"(?:[A-Za-z][\w-]*:.*\n(?:[ \t].*\n)*+)++")


def read_document(path: str | os.PathLike[str]) -> Document:
    return parse_document(read_bytes(path), os.fspath(path))


def parse_document(data: bytes, name: str) -> Document:
    """The document in `data`. `name` is its file name, or anything without a suffix."""
    check_size(len(data))
    kind = format_of(require_content(data), name)
    suffix = PurePath(name).suffix.lower()
    try:
        found = extract(data, kind)
    except NotTextError:
        if suffix not in _UNREAD:
            raise
        message = f"WMTrace does not read {suffix} files. Save it as {_UNREAD[suffix]} or as text."
        raise NotTextError(message) from None
    if suffix in (".json", ".jsonl", ".ndjson"):
        found.limits.append(_ESCAPES_UNREAD)
    names, texts = zip(*found.parts or [("", "")], strict=True)
    text = refuse_keyring("".join(texts))
    if not text or (kind != "text" and text.isspace() and "\t" not in text):
        raise NothingToTestError("the document is empty. Supply one with some text in it.")
    starts = [0, *accumulate(map(len, texts[:-1]))]
    limits = tuple(dict.fromkeys(found.limits))
    return Document(text, kind, sha256(data).hexdigest(), limits, starts, names)


def format_of(data: bytes, name: str) -> str:
    """By signature, then by suffix. Only input without a suffix is recognised by its wording."""
    suffix = PurePath(name).suffix.lower()
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(b"PK\3\4"):
        for media_type, kind in _OPEN_DOCUMENTS.items():
            if data.startswith(b"mimetypeapplication/vnd.oasis.opendocument." + media_type, 30):
                return kind
        # A zip lists its own names last, after those of any file embedded in it.
        last, kind = max((data.rfind(part), kind) for part, kind in _MAIN_PARTS.items())
        if last >= 0:
            return kind
    if data.startswith(b"{\\rtf"):
        return "rtf"
    if suffix:
        return _BY_SUFFIX.get(suffix, "text")
    if _HTML.match(data, 0, 4096):
        return "html"
    headers = _MAIL_HEADERS.match(data, 0, 2**16)
    return "eml" if headers and b"mime-version:" in headers[0].lower() else "text"


def extract(data: bytes, kind: str, declared_encoding: str | None = None) -> Extract:
    try:
        return _extract(data, kind, declared_encoding)
    except RecursionError:
        raise InputError("the document is nested too deeply. Save it as plain text.") from None


def _extract(data: bytes, kind: str, declared_encoding: str | None) -> Extract:
    if kind == "docx":
        from wmtrace.documents.word import read_docx

        return read_docx(data)
    if kind == "pptx":
        from wmtrace.documents.powerpoint import read_pptx

        return read_pptx(data)
    if kind in _OPEN_DOCUMENTS.values():
        from wmtrace.documents.opendocument import read_open_document

        return read_open_document(data)
    if kind == "rtf":
        from wmtrace.documents.rtf import read_rtf

        return read_rtf(data)
    if kind == "pdf":
        from wmtrace.documents.pdf import read_pdf

        return read_pdf(data)
    if kind == "eml":
        from wmtrace.documents.mail import read_mail

        return read_mail(data, extract, format_of)
    text = decode(data, declared=declared_encoding, is_html=kind == "html").text
    if kind == "html":
        from wmtrace.documents.web import read_html

        return read_html(text)
    return Extract([("", text)])
