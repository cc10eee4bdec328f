"""Plain text and source code: the file as it is."""

from wmtrace.inputs.documents.extract import Extract, File


def read(file: File) -> Extract:
    found = Extract()
    found.add("", file.text(), "")
    return found
