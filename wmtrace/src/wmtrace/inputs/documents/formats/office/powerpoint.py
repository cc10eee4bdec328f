"""PowerPoint: each slide with its notes, comments, diagrams and charts, then the templates."""

import posixpath
from functools import cache

from wmtrace.core import progress
from wmtrace.inputs.documents.archives import Archive, Element, attribute, opened
from wmtrace.inputs.documents.concealment import Run
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.formats.office import package
from wmtrace.inputs.documents.formats.office.slide_layout import Box, Slide
from wmtrace.inputs.documents.formats.office.theme import Theme

_PRESENTATION = "ppt/presentation.xml"
_ON_SLIDE = {"diagramData": "diagram", "chart": "chart"}
_BESIDE_SLIDE = {"notesSlide": "notes", "comments": "comments"}
_TEMPLATES = {
    "ppt/slideMasters": "slide master",
    "ppt/slideLayouts": "slide layout",
    "ppt/notesMasters": "notes master",
    "ppt/handoutMasters": "handout master",
}
_UNUSED = {"ppt/slides": "unlisted slide", "ppt/notesSlides": "unlisted notes"}
_DEFAULT_SIZE_EMU = {"cx": 12_192_000, "cy": 6_858_000}


def read(file: File) -> Extract:
    with opened(file, "PowerPoint") as archive:
        return _Reader(archive).read()


class _Reader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._found = Extract()
        self._template = cache(archive.parse)
        self._presentation = archive.parse(_PRESENTATION)
        size = self._presentation.find("{*}sldSz")
        width, height = (int(attribute(size, n) or v) for n, v in _DEFAULT_SIZE_EMU.items())
        self._size = Box(0, 0, width, height)

    def read(self) -> Extract:
        archive = self._archive
        # A slide's file name need not follow its place in the show.
        links = package.links(archive, _PRESENTATION)
        listed = self._presentation.iterfind("{*}sldIdLst/{*}sldId")
        slides = [links[link].target for each in listed for link in each.values() if link in links]
        for number, name in enumerate(slides, 1):
            progress.report("Reading the slides", number - 1, len(slides))
            self._slide(name, f"slide {number}")
        for name in sorted(name for name in archive.names if name.endswith(".xml")):
            folder = posixpath.dirname(name)
            if folder in _TEMPLATES:
                self._add_template(_TEMPLATES[folder], self._template(name))
            elif folder in _UNUSED and name in archive.unopened:
                package.add_drawing(
                    self._found, _UNUSED[folder], archive.parse(name), in_body=False
                )
        package.add_remaining_parts(self._found, archive)
        return self._found

    def _slide(self, name: str, place: str) -> None:
        root = self._archive.parse(name)
        package.choose_alternatives(root)
        slide = self._laid_out(name, root)
        paragraphs = (each for each in root.iter("{*}p") if any(map(package.run_text, each)))
        for number, paragraph in enumerate(paragraphs, 1):
            texts = ((run, package.run_text(run)) for run in paragraph)
            runs = [Run(text, slide.concealment(run)) for run, text in texts if text]
            self._found.add_runs(f"{place}, paragraph {number}", runs, "\n")
        package.add_alternative_texts(self._found, place, root)
        for kind, target in package.links(self._archive, name).values():
            if part := _ON_SLIDE.get(kind) or _BESIDE_SLIDE.get(kind):
                beside = self._archive.parse(target)
                package.add_drawing(
                    self._found, f"{place}, {part}", beside, in_body=kind in _ON_SLIDE
                )

    def _laid_out(self, name: str, root: Element) -> Slide:
        layout = package.linked(self._archive, name, "slideLayout")
        master = package.linked(self._archive, layout, "slideMaster")
        theme = package.linked(self._archive, master, "theme")
        templates = [self._template(each) for each in (layout, master) if each]
        mappings = (
            mapping
            for page in (root, *templates)
            for path in ("{*}clrMapOvr/{*}overrideClrMapping", "{*}clrMap")
            for mapping in page.iterfind(path)
        )
        colours = Theme(self._template(theme) if theme else None, next(mappings, None))
        return Slide(root, templates, colours, self._size)

    def _add_template(self, place: str, root: Element) -> None:
        """Placeholders hold only prompts such as "Click to edit". Other text is on the slides."""
        for number, paragraph in enumerate(filter(package.run_text, root.iter("{*}p")), 1):
            shape = next(paragraph.iterancestors("{*}sp"), paragraph)
            is_prompt = shape.find("*/{*}nvPr/{*}ph") is not None
            add = self._found.add_technical if is_prompt else self._found.add_aside
            add(f"{place}, paragraph {number}", package.run_text(paragraph))
