"""The formats that are read. A new one is a module in `formats/` and a line in `FORMATS`."""

import mimetypes
import os
import re
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib import import_module
from io import BytesIO
from pathlib import PurePath
from zipfile import BadZipFile, ZipFile

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents import markup
from wmtrace.inputs.documents.document import Document
from wmtrace.inputs.documents.extract import DEEPEST_ENCLOSURE, Extract, File
from wmtrace.inputs.documents.markup import Vocabulary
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
    vocabulary: Vocabulary | None = None
    """For a format whose markup can be edited."""
    marked_members: str | None = None
    """A pattern for the files in its zip that hold the prose, if it can be marked."""


_ZIP = b"PK\3\4"
_ODF = _ZIP + rb"(?s:.{26})mimetypeapplication/vnd\.oasis\.opendocument\."
_HTML = rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)[\s>]"
_HEADER = rb"[a-z][\w-]*:.*\n(?:[ \t].*\n)*+"
_MAIL = rb"(?i)(?:%s)*?(?:mime-version|message-id|received|return-path):" % _HEADER
_MBOX = rb"From \S.*\d:\d\d.*\n(?i:%s)" % _HEADER
_RECOGNISED_BYTES = 2**16
# Maildir names a message by its time and host, so what follows the last dot is no suffix.
_MAILDIR_NAME = re.compile(r"\d{9,}\.[^.]+\.")

TEXT = Format("text", ".formats.text")
MARKDOWN = Format("text", ".formats.markdown", ".md .markdown .mdx .rmd .qmd")
HTML = Format(
    "html", ".formats.html.reader", ".html .htm .xhtml", opening=_HTML, vocabulary=markup.HTML
)
JSON = Format("json", ".formats.json_strings", ".json .jsonl .ndjson .ipynb")
MAIL = Format("eml", ".formats.mail", ".eml .mht .mhtml", opening=_MAIL)
MBOX = Format("mbox", ".formats.mbox", ".mbox .mbx", opening=_MBOX)
ZIP = Format("zip", ".formats.zip_files", ".zip")
_office = partial(Format, vocabulary=markup.OFFICE)
_open = partial(Format, vocabulary=markup.OPEN_DOCUMENT)
FORMATS = (
    *(TEXT, HTML, JSON, MAIL, MBOX, ZIP),
    MARKDOWN,
    Format("pdf", ".formats.pdf.reader", ".pdf", b"%PDF-"),
    Format("rtf", ".formats.rtf", signature=rb"\{\\rtf"),
    Format(
        "epub", ".formats.epub", ".epub", member="META-INF/container.xml", vocabulary=markup.HTML
    ),
    _office(
        "docx",
        ".formats.office.word",
        ".docx .docm .dotx",
        member="word/document",
        marked_members=r"word/(document|footnotes|endnotes)\d*\.xml",
    ),
    _office(
        "pptx",
        ".formats.office.powerpoint",
        ".pptx .pptm .ppsx .potx",
        member="ppt/presentation.xml",
        marked_members=r"ppt/slides/[^/]+\.xml",
    ),
    _office("xlsx", ".formats.office.excel", ".xlsx .xlsm .xltx", member="xl/workbook.xml"),
    _open(
        "odt", ".formats.opendocument", ".odt .ott", _ODF + b"text", marked_members="content.xml"
    ),
    _open(
        "odp",
        ".formats.opendocument",
        ".odp .otp",
        _ODF + b"presentation",
        marked_members="content.xml",
    ),
    _open("ods", ".formats.opendocument", ".ods .ots", _ODF + b"spreadsheet"),
)
# Documents of prose that no reader here opens, and what each can be saved as.
_UNREAD = {
    **dict.fromkeys((".doc", ".pages", ".wpd"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".key"), ".pptx"),
    **dict.fromkeys((".msg", ".pst"), ".eml"),
}
_MEDIA = ("image/", "audio/", "video/", "font/")
_MACHINE_FILES = (
    *(".pyc", ".pyd", ".o", ".a", ".so", ".dll", ".dylib", ".exe", ".class", ".wasm"),
    *(".ttf", ".otf", ".woff", ".woff2", ".webp", ".emf", ".wmf", ".ds_store", "thumbs.db"),
)
_MEDIA_UNEXAMINED = "Pictures and other media inside this file were not examined."


def read_document(path: str | os.PathLike[str]) -> Document:
    """A file of any format that is read, as text with the place of each part.

    >>> from pathlib import Path
    >>> _ = Path("page.html").write_text("<p>The board met.</p>")
    >>> read_document("page.html").place(4)
    '<p> on source line 1, column 5'
    """
    return parse_document(read_bytes(path), os.fspath(path))


def parse_document(data: bytes, name: str) -> Document:
    """The document in `data`. `name` is its file name, or anything without a suffix.

    >>> parse_document(b'{"note": "caf\\\\u00e9"}', "a.json").text.strip()
    'café'
    """
    check_size(len(data))
    kind = format_of(require_content(data), name)
    found = extract(File.outermost(data, name), kind)
    text = found.text
    if not text or (kind.name != "text" and text.isspace() and "\t" not in text):
        if found.unread:
            place, reason = found.unread[0]
            raise InputError(f"no text could be read ({place}: {reason}). Save that part as text.")
        raise NothingToTestError("the document is empty. Supply one with some text in it.")
    return Document(
        text,
        kind.name,
        sha256(data).hexdigest(),
        tuple(dict.fromkeys(found.limits)),
        found.part_starts,
        found.part_names,
        tuple(dict.fromkeys(found.unread)),
        found.concealed,
        found.outside_body,
    )


def format_of(data: bytes, name: str) -> Format:
    """By signature, then by suffix. Only input without a suffix is recognised by its wording."""
    suffix = _suffix(name)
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
    return ZIP if members and suffix not in _UNREAD else TEXT


def extract(file: File, kind: Format) -> Extract:
    if file.depth > DEEPEST_ENCLOSURE:
        raise InputError(f"it is nested in over {DEEPEST_ENCLOSURE} other files. Unpack it first.")
    try:
        found: Extract = import_module(kind.module, __package__).read(file)
    except RecursionError:
        raise InputError("the document is nested too deeply. Save it as plain text.") from None
    except NotTextError:
        if (suffix := _suffix(file.name)) not in _UNREAD:
            raise
        message = f"WMTrace does not read {suffix} files. Save it as {_UNREAD[suffix]} or as text."
        raise NotTextError(message) from None
    refuse_keyring(found.text)
    found.judge_concealment()
    return found


def include_file(
    found: Extract, place: str, file: File, *, kind: Format | None = None, in_body: bool = True
) -> None:
    """Add a file that another holds, or else name it as unread."""
    try:
        inner = extract(file, kind or format_of(require_content(file.data), file.name))
    except NothingToTestError:
        return
    except InputError as error:
        if isinstance(error, NotTextError) and is_media(file.name):
            found.limits.append(_MEDIA_UNEXAMINED)
        else:
            name = PurePath(file.name).name
            found.add_unread(place if name in place else f"{place} ({name})", error)
        return
    if not inner.text.endswith("\n\n"):
        inner.extend("\n\n")
    found.include(place, inner, in_body=in_body)


def is_media(name: str) -> bool:
    """Whether a binary file of this name is known to hold no prose."""
    media_type = mimetypes.guess_type(name)[0] or ""
    is_medium = media_type.startswith(_MEDIA) and not media_type.endswith("xml")
    return is_medium or name.lower().endswith(_MACHINE_FILES)


def _suffix(name: str) -> str:
    path = PurePath(name)
    return "" if _MAILDIR_NAME.match(path.name) else path.suffix.lower()


def _members(data: bytes) -> list[str]:
    if not data.startswith(_ZIP):
        return []
    try:
        return ZipFile(BytesIO(data)).namelist()
    except (BadZipFile, NotImplementedError, ValueError):
        return []
