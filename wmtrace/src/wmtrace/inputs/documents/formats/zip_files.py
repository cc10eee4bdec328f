"""Zip archives: each file in turn, by its own format."""

from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.archives import opened
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.registry import include_file


def read(file: File) -> Extract:
    found = Extract()
    with opened(file, "zip") as archive:
        members = archive.zip.infolist()
        for done, member in enumerate(members):
            progress.report("Reading the archive", done, len(members))
            name = member.filename
            found.add_technical(f"name of file {done + 1}", name)
            # macOS stores each file's extended attributes beside it.
            if member.is_dir() or name.startswith("__MACOSX/"):
                continue
            try:
                data = archive.read(member)
            except InputError as error:
                found.add_unread(name, error)
            else:
                include_file(found, name, file.enclosed(data, name))
        found.add_aside("archive comment", archive.zip.comment.decode(errors="replace"))
    return found
