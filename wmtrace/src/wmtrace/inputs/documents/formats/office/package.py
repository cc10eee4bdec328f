"""The links between a package's parts, and the parts that every office format has."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.archives import Archive, Element, all_text, attribute, local_name
from wmtrace.inputs.documents.document import Unread
from wmtrace.inputs.documents.extract import HIDDEN_CHARACTERS, Extract
from wmtrace.inputs.documents.registry import include_file, is_media

_DESCRIPTIVE = {"title", "subject", "description", "keywords", "keyword", "category", "lpwstr"}
_PROPERTIES = re.compile(r"docProps/\w+\.xml|meta\.xml")
_DRAWINGS = {
    "diagram": re.compile(r".*/diagrams/data\d*\.xml"),
    "chart": re.compile(r".*/charts/chart\w*\.xml"),
    "drawing": re.compile(r".*/drawings/drawing\d*\.xml"),
}
# Elements, and those of their attributes that hold words.
_WORDED_ATTRIBUTES = {
    "alt text": (("docPr", "cNvPr", "shape"), ("title", "descr", "alt")),
    "table description": (("tblCaption", "tblDescription"), ("val",)),
    "WordArt": (("textpath",), ("string",)),
    "tooltip": (("hyperlink", "hlinkClick"), ("tooltip",)),
    "field code": (("fldSimple",), ("instr",)),
}
# Printer settings, fonts, pictures and the states of controls.
_WITHOUT_PROSE = re.compile(
    r"(?i).*(?:printerSettings|/fonts/|/media/|/activeX/|thumbnail|Pictures/|ObjectReplacements/)"
    r"|.*\.(?:sigs|odttf|fntdata|emf|wmf|svm)$|mimetype$|layout-cache$|\[trash\]/"
)
_MOST_CHOICES = 8
_XML = (".xml", ".rels", ".vml", ".rdf", ".psmdcp")
_HIDDEN = re.compile(f"[{HIDDEN_CHARACTERS}]")


class Link(NamedTuple):
    kind: str
    target: str


def links(archive: Archive, part: str) -> dict[str, Link]:
    """By id, each file in the archive that `part` refers to."""
    folder, file = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{file}.rels")
    found: dict[str, Link] = {}
    for link in archive.parse(listing) if listing in archive.names else ():
        target = posixpath.join(folder, unquote(link.get("Target", "")))
        target = posixpath.normpath(target).lstrip("/")
        if target in archive.names:
            found[link.get("Id", "")] = Link(posixpath.basename(link.get("Type", "")), target)
    return found


def linked(archive: Archive, part: str | None, kind: str) -> str | None:
    found = links(archive, part).values() if part is not None else ()
    return next((link.target for link in found if link.kind == kind), None)


def choose_alternatives(root: Element) -> None:
    """Keep one copy of what is stored twice, for newer and for older programs.

    Usually the fallback repeats a shape. A typed emoji has its text only there.
    """
    for fallback in list(root.iter("{*}Fallback")):
        before = fallback.itersiblings(preceding=True)
        choices = list(map(_words, islice(before, _MOST_CHOICES)))
        if _words(fallback) in ("", *choices, *(_HIDDEN.sub("", each) for each in choices)):
            fallback.clear()


def _words(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter("{*}t"))


def drawing_paragraphs(root: Element) -> Iterator[str]:
    """The text of DrawingML, of older comments, and the labels that a chart has cached."""
    for paragraph in root.iter("{*}p", "{*}text", "{*}v"):
        if local_name(paragraph) == "p":
            yield "".join(map(run_text, paragraph))
        elif any(map(str.isalpha, text := all_text(paragraph))):
            yield text


def run_text(run: Element) -> str:
    return "\n" if local_name(run) == "br" else _words(run)


def add_drawing(found: Extract, place: str, root: Element, *, in_body: bool = True) -> None:
    choose_alternatives(root)
    for number, text in enumerate(filter(None, drawing_paragraphs(root)), 1):
        where = f"{place}, paragraph {number}"
        if in_body:
            found.add(where, text, "\n")
        else:
            found.add_aside(where, text)
    add_alternative_texts(found, place, root)


def add_alternative_texts(found: Extract, place: str, root: Element) -> None:
    """And the other words that stand in attributes."""
    for label, (tags, names) in _WORDED_ATTRIBUTES.items():
        elements = root.iter(*(f"{{*}}{tag}" for tag in tags))
        texts = (attribute(element, name) for element in elements for name in names)
        add = found.add_technical if label == "field code" else found.add_aside
        for number, text in enumerate(dict.fromkeys(filter(None, texts)), 1):
            add(f"{place}{', ' * bool(place)}{label} {number}", text)


def add_remaining_parts(found: Extract, archive: Archive) -> None:
    """Whatever the format's own reader did not open, so that no part goes unread in silence."""
    for name in sorted(archive.unopened):
        if _WITHOUT_PROSE.match(name) or is_media(name):
            continue
        try:
            _add_part(found, archive, name)
        except InputError as error:
            found.add_unread(name, error)
        except etree.XMLSyntaxError:
            found.unread.append(Unread(name, "it is corrupt"))


def _add_part(found: Extract, archive: Archive, name: str) -> None:
    drawing = next((kind for kind, pattern in _DRAWINGS.items() if pattern.fullmatch(name)), None)
    if drawing:
        number = re.sub(r"\D", "", posixpath.basename(name)) or 1
        add_drawing(found, f"{drawing} {number}", archive.parse(name))
    elif _PROPERTIES.fullmatch(name):
        for element in archive.parse(name).iter("*"):
            field = local_name(element)
            add = found.add_aside if field in _DESCRIPTIVE else found.add_technical
            add(f"document properties, {field}", element.text or "")
    elif name.endswith(_XML):
        _add_settings(found, name, archive)
    elif name.endswith("vbaProject.bin"):
        found.unread.append(Unread(name, "it holds macros"))
    else:
        enclosed = archive.file.enclosed(archive.read(name), name)
        include_file(found, f"embedded {posixpath.basename(name)}", enclosed, in_body=False)


def _add_settings(found: Extract, name: str, archive: Archive) -> None:
    """Styles and settings are large and hold no prose, so only hidden characters are sought."""
    source = archive.read(name).decode(errors="replace").removeprefix("\ufeff")
    is_data = name.startswith("customXml/item")
    if source and (is_data or "&#" in source or _HIDDEN.search(source)):
        for element in archive.parse(name).iter("*"):
            for text in (element.text or "", *element.values()):
                if is_data or _HIDDEN.search(text):
                    found.add_technical(name, text)
