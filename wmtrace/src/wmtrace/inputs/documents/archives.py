"""Zip files and the XML in them, opened within the input's limit on expansion."""

import lzma
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from io import BytesIO

from lxml import etree

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.extract import File

Element = etree._Element

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError)
_BAD_CONTENT = (etree.XMLSyntaxError, LookupError, ValueError, OverflowError)


def local_name(element: Element) -> str:
    """Without the namespace, which differs between versions of a format."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """Likewise by its local name."""
    for key, value in () if element is None else element.items():
        if key.endswith(name) and key[: -len(name)][-1:] in ("}", ""):
            return value
    return None


def all_text(element: Element) -> str:
    return "".join(map(str, element.itertext()))


class Archive:
    def __init__(self, file: File) -> None:
        self.file = file
        self.zip = zipfile.ZipFile(BytesIO(file.data))
        self.names = {name for name in self.zip.namelist() if not name.endswith("/")}
        self.unopened = set(self.names)

    def read(self, name: str | zipfile.ZipInfo) -> bytes:
        member = self.zip.getinfo(name) if isinstance(name, str) else name
        self.unopened.discard(member.filename)
        if member.flag_bits & 1:
            raise InputError("it is encrypted. Save it without a password.")
        # The other methods cannot be told to stop at the size that the archive declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("it is compressed in an unusual way. Unpack it first.")
        self.file.budget.spend(member.file_size)
        try:
            with self.zip.open(member) as stream:
                return stream.read(member.file_size)
        except _BAD_ZIP:
            raise InputError("it is corrupt. Copy it again.") from None

    def parse(self, name: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True)
        root = etree.fromstring(self.read(name), parser)
        declarations = root.getroottree().docinfo.internalDTD
        if declarations is not None and declarations.entities():
            raise InputError(
                "it declares XML entities, which can expand without limit. "
                "Open it and save it again."
            )
        return root

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """Each element of these local names, which is emptied after its turn to save memory."""
        wanted = [f"{{*}}{tag}" for tag in tags]
        source = BytesIO(self.read(name))
        for _, element in etree.iterparse(source, tag=wanted, resolve_entities=False):
            yield element
            element.clear()


@contextmanager
def opened(file: File, kind: str) -> Generator[Archive]:
    if file.data.startswith(_COMPOUND_FILE):
        raise InputError(
            f"this {kind} file is encrypted, or in the old binary format. "
            "Save it in the current format, without a password."
        )
    try:
        yield Archive(file)
    except InputError:
        raise
    except (*_BAD_ZIP, *_BAD_CONTENT):
        raise InputError(
            f"this {kind} file is corrupt, encrypted or of another format. "
            "Open it and save it again, without a password."
        ) from None
