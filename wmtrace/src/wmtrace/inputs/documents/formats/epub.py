"""EPUB: the chapters in reading order, then the metadata and every other file."""

import posixpath
from dataclasses import replace
from urllib.parse import unquote

from wmtrace.core import progress
from wmtrace.inputs.documents.archives import Archive, local_name, opened
from wmtrace.inputs.documents.document import Unread
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.formats.office import package
from wmtrace.inputs.documents.registry import HTML, include_file

_DESCRIPTIVE = ("title", "description", "subject", "rights")
_ENCRYPTION = "META-INF/encryption.xml"


def read(file: File) -> Extract:
    found = Extract()
    with opened(file, "EPUB") as archive:
        container = archive.parse("META-INF/container.xml")
        listing = container.findall(".//{*}rootfile")[0].get("full-path", "")
        book = archive.parse(listing)
        paths = {
            item.get("id"): _beside(listing, item.get("href", "")) for item in book.iter("{*}item")
        }
        chapters = [paths.get(each.get("idref"), "") for each in book.iter("{*}itemref")]
        locked = _locked(archive)
        stylesheets = tuple(
            archive.read(name).decode(errors="replace")
            for name in sorted(archive.names - locked)
            if name.endswith(".css")
        )
        for done, name in enumerate(chapters):
            progress.report("Reading the chapters", done, len(chapters))
            if name in locked:
                archive.unopened.discard(name)
                found.unread.append(Unread(name, "it is encrypted"))
            elif name in archive.unopened:
                chapter = replace(file.enclosed(archive.read(name), name), stylesheets=stylesheets)
                include_file(found, name, chapter, kind=HTML)
        for element in book.iterfind("{*}metadata/*"):
            field = local_name(element)
            add = found.add_aside if field in _DESCRIPTIVE else found.add_technical
            add(f"metadata, {field}", element.text or element.get("content", ""))
        package.add_remaining_parts(found, archive)
    return found


def _beside(listing: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(listing), unquote(address)))


def _locked(archive: Archive) -> set[str]:
    if _ENCRYPTION not in archive.names:
        return set()
    references = archive.parse(_ENCRYPTION).iter("{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}
