"""Documents that are a zip of XML files, opened within limits on how far they expand."""

import zipfile
import zlib
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from io import BytesIO

from lxml import etree

from wmtrace.core.errors import InputError

MOST_XML_BYTES = 256 * 2**20
MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 8 * 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, EOFError, KeyError, OSError)

Element = etree._Element


def local_name(element: Element) -> str:
    """Without the namespace, which differs between versions of a format."""
    return str(element.tag).rpartition("}")[2]


class Archive:
    def __init__(self, data: bytes, kind: str) -> None:
        self._zip, self._kind = zipfile.ZipFile(BytesIO(data)), kind
        self._allowance = min(MOST_XML_BYTES, _ALWAYS_ALLOWED_BYTES + MOST_EXPANSION * len(data))
        self.names = set(self._zip.namelist())

    def spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise InputError(
                f"this {self._kind} file expands past the limit of {MOST_XML_BYTES >> 20} MiB or "
                f"{MOST_EXPANSION} times its size. Save its text as a plain text file."
            )

    def reserve(self, names: Iterable[str]) -> None:
        """Refuse at once if these files together are too large."""
        self.spend(sum(self._zip.getinfo(name).file_size for name in names))

    def parse(self, name: str) -> Element:
        entry = self._zip.getinfo(name)
        if entry.flag_bits & 1:
            raise InputError(f"this {self._kind} file is encrypted. Save it without a password.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile
        with self._zip.open(entry) as stream:
            xml = stream.read(entry.file_size)
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True))
        if root.getroottree().docinfo.doctype:
            raise InputError(
                f"this {self._kind} file declares XML entities, which can expand without limit. "
                "Open it and save it again."
            )
        return root


@contextmanager
def opened(data: bytes, kind: str) -> Generator[Archive]:
    try:
        yield Archive(data, kind)
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError, ValueError):
        raise InputError(
            f"this {kind} file is corrupt, encrypted or of another format. "
            "Open it and save it again, without a password."
        ) from None
