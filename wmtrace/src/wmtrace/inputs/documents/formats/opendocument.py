"""OpenDocument text and slides, as LibreOffice saves them: every paragraph, wherever it stands."""

from collections.abc import Iterator

from wmtrace.inputs.documents.archives import Archive, Element, local_name, opened
from wmtrace.inputs.documents.extract import Extract, File

_PARTS = {"content.xml": "", "styles.xml": "headers and footers, "}
_PARAGRAPHS = ("p", "h")
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
# Their paragraphs are read in their own turn, and the rest of them is not prose.
_SET_APART = {"note", "annotation", "frame", *_PARAGRAPHS}


def read(file: File) -> Extract:
    found = Extract()
    with opened(file.data, "OpenDocument") as archive:
        parts = [name for name in _PARTS if name in archive.names]
        archive.reserve(parts)
        for name in parts:
            paragraphs = archive.parse(name).iter(*(f"{{*}}{tag}" for tag in _PARAGRAPHS))
            for number, paragraph in enumerate(paragraphs, 1):
                text = "".join(_pieces(paragraph, archive))
                found.add(f"{_PARTS[name]}paragraph {number}", text, "\n")
    return found


def _pieces(element: Element, archive: Archive) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name == "s":
            spaces = max(0, int(next(iter(child.values()), "1")))
            archive.spend(spaces)
            yield " " * spaces
        elif name in _CHARACTERS:
            yield _CHARACTERS[name]
        elif name not in _SET_APART and isinstance(child.tag, str):
            yield from _pieces(child, archive)
        yield child.tail or ""
