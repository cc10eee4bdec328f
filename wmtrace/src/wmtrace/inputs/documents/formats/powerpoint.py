"""PowerPoint: each slide with its notes, comments, diagrams and charts, then the templates."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from wmtrace.core import progress
from wmtrace.inputs.documents.archives import Archive, Element, local_name, opened
from wmtrace.inputs.documents.extract import Extract, File

_PRESENTATION = "ppt/presentation.xml"
_BESIDE_SLIDE = {
    "notesSlide": "notes",
    "comments": "comments",
    "diagramData": "diagram",
    "chart": "chart",
}
_TEMPLATES = {"ppt/slideMasters": "slide master", "ppt/slideLayouts": "slide layout"}


def read(file: File) -> Extract:
    found = Extract()
    with opened(file.data, "PowerPoint") as archive:
        # A slide's file name need not follow its place in the show.
        links = _links(archive, _PRESENTATION)
        shown = _parse(archive, _PRESENTATION).iterfind("{*}sldIdLst/{*}sldId")
        slides = [links[link][1] for slide in shown for link in slide.values() if link in links]
        for number, slide in enumerate(slides, 1):
            progress.report("Reading the slides", number - 1, len(slides))
            parts = [(f"slide {number}", slide)] + [
                (f"slide {number}, {_BESIDE_SLIDE[kind]}", name)
                for kind, name in _links(archive, slide).values()
                if kind in _BESIDE_SLIDE
            ]
            for part, name in parts:
                for place, text in _paragraphs(_parse(archive, name), part):
                    found.add(place, text, "\n")
        for name in sorted(archive.names):
            if (part := _TEMPLATES.get(posixpath.dirname(name))) and name.endswith(".xml"):
                for place, text in _paragraphs(_parse(archive, name), part):
                    found.add_aside(place, text)
    return found


def _parse(archive: Archive, name: str) -> Element:
    archive.reserve([name])
    return archive.parse(name)


def _links(archive: Archive, part: str) -> dict[str, tuple[str, str]]:
    """By id, the kind and the name of each file in the archive that `part` refers to."""
    folder, file = posixpath.split(part)
    listing = f"{folder}/_rels/{file}.rels"
    links: dict[str, tuple[str, str]] = {}
    for link in _parse(archive, listing) if listing in archive.names else ():
        if link.get("TargetMode") != "External":
            target = posixpath.join(folder, unquote(link.get("Target", "")))
            kind = posixpath.basename(link.get("Type", ""))
            links[link.get("Id", "")] = kind, posixpath.normpath(target).lstrip("/")
    return links


def _paragraphs(root: Element, part: str) -> Iterator[tuple[str, str]]:
    # A fallback is a second copy of a shape, kept for older programs.
    for fallback in list(root.iter("{*}Fallback")):
        fallback.clear()
    texts = map(_text, root.iter("{*}p", "{*}text"))
    for number, text in enumerate(filter(None, texts), 1):
        yield f"{part}, paragraph {number}", text


def _text(paragraph: Element) -> str:
    if local_name(paragraph) == "text":  # A comment in the older form, which has no runs.
        return paragraph.text or ""
    pieces = ("\n" if local_name(run) == "br" else run.findtext("{*}t", "") for run in paragraph)
    return "".join(pieces)
