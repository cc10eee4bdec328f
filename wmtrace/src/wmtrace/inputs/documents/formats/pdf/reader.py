"""The text of each page, in PDFium's reading order."""

import re
import sys
import threading
from ctypes import cast
from functools import cached_property
from itertools import groupby, repeat
from typing import TYPE_CHECKING

import pypdfium2.raw as pdfium
from pypdfium2 import PdfDocument, PdfiumError, PdfPage, PdfTextPage

from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.concealment import Concealment, Run
from wmtrace.inputs.documents.document import Unread
from wmtrace.inputs.documents.extract import HIDDEN_CHARACTERS, Extract, File
from wmtrace.inputs.documents.formats.pdf import bare, extras, streams
from wmtrace.inputs.documents.formats.pdf.content import Content, Shapes, Texts
from wmtrace.inputs.documents.formats.pdf.visibility import concealed_objects
from wmtrace.inputs.documents.registry import include_file

if TYPE_CHECKING:
    from wmtrace.inputs.documents.formats.pdf.dropped import SecondReader

EXPORT_LIMIT = (
    "Export to PDF destroys many marks: most hidden characters are dropped, and line breaks and "
    "hyphenation weaken statistical ones. Finding nothing says little about the source text."
)
_HIDDEN = re.compile(f"[{HIDDEN_CHARACTERS}]")
# PDFium ends lines with CR LF, and stands U+FFFE or U+0002 for a hyphen and the line end after it.
_REPLACED = (("\r", ""), ("\ufffe", "-\n"), ("\x02", "-\n"), ("\0", "\ufffd"))
_UNMAPPED = re.compile("[\x01\x03-\x08\x0e-\x1f\ufffd]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_NARROWEST_READ_POINTS = 0.01
_FEWEST_OUTLINED_LETTERS = 10
_SHARE_UNMAPPED_IN_GIBBERISH = 0.2
_FEWEST_UNMAPPED_IN_GIBBERISH = 20
_SHARE_OF_PAGE_UNDER_A_SCAN = 0.5
_MOST_CHARACTERS_BESIDE_A_SCAN = 100  # A stamp, a page number or a scanner's own line.

# PDFium is not thread-safe, even across documents.
_LOCK = threading.Lock()


def read(file: File) -> Extract:
    reader = _Reader(file.data)
    with _LOCK:
        reader.read()
    found = reader.found
    for number, (name, data) in enumerate(reader.attachments, 1):
        file.budget.spend(len(data))
        include_file(found, f"attachment {number}", file.enclosed(data, name), in_body=False)
    if not reader.has_text:
        raise InputError(
            "this PDF has no text, so it is probably scanned. Supply the source document, or run "
            "OCR on it, which keeps statistical marks only."
        )
    return found


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._survey = streams.survey(data)
        self._unread_pages: dict[str, list[int]] = {}
        self.found = Extract()
        self.found.limits.append(EXPORT_LIMIT)
        self.attachments: list[extras.Attachment] = []
        self.has_text = False

    @cached_property
    def _second_reader(self) -> "SecondReader":
        from wmtrace.inputs.documents.formats.pdf.dropped import SecondReader

        return SecondReader(self._data)

    def read(self) -> None:
        pdf = _open(self._data)
        try:
            if len(pdf) > streams.MOST_PAGES or (self._survey.may_multiply and self._multiplies()):
                raise streams.over_expanding()
            if pdf.get_formtype() == pdfium.FORMTYPE_ACRO_FORM:
                pdf.init_forms()
            for index in range(len(pdf)):
                progress.report("Reading pages", index, len(pdf))
                self._page(pdf, index)
            self.attachments += extras.attachments(pdf)
            self.has_text = bool(self.found.text.strip() or self.attachments)
            extras.add_metadata(self.found, pdf, self._data)
            for reason, numbers in self._unread_pages.items():
                self.found.unread.append(Unread(f"{_pages(numbers)} of {len(pdf)}", reason))
        finally:
            pdf.close()

    def _multiplies(self) -> bool:
        try:
            return self._second_reader.drawn_bytes() > streams.allowance(self._data)
        except Exception:
            return False

    def _page(self, pdf: PdfDocument, index: int) -> None:
        try:
            page = pdf[index]
        except PdfiumError:
            self._leave_unread(index, "the page is corrupt")
            return
        try:
            content = Content(page, has_marks=self._survey.may_have_marks)
            concealed = concealed_objects(page, content.texts, content.shapes)
            runs = _runs(page.get_textpage(), concealed, len(content.texts.handles))
            text = "".join(run.text for run in runs)
            if self._may_have_dropped(text, page, content):
                runs = self._restored(index, runs)
            if reason := _why_unread(text, page, content.shapes):
                self._leave_unread(index, reason)
            place = f"page {index + 1}"
            self.found.add_runs(place, runs, "\n")
            self.attachments += extras.add_annotations(self.found, pdf, page, place)
        finally:
            page.close()

    def _may_have_dropped(self, text: str, page: PdfPage, content: Content) -> bool:
        if content.has_droppable_replacement or _HIDDEN.search(text):
            return True
        return self._survey.may_map_hidden and _has_skipped_hidden(page, content.texts)

    def _restored(self, index: int, runs: list[Run]) -> list[Run]:
        try:
            return self._second_reader.restore(index, runs)
        except Exception:
            self._leave_unread(index, "its hidden characters could not all be recovered")
            return runs

    def _leave_unread(self, index: int, reason: str) -> None:
        self._unread_pages.setdefault(reason, []).append(index + 1)


def _open(data: bytes) -> PdfDocument:
    try:
        return PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError("this PDF is encrypted. Save a copy without the password.") from None
        raise InputError("this PDF is corrupt. Export it again, or supply its source.") from None


def _has_skipped_hidden(page: PdfPage, texts: Texts) -> bool:
    """PDFium skips an object of no width, unless it has an outline. This spoils the page."""
    widthless = texts.handles[texts.boxes[:, 2] - texts.boxes[:, 0] < _NARROWEST_READ_POINTS]
    for handle in widthless.tolist():
        pointer = cast(handle, pdfium.FPDF_PAGEOBJECT)
        pdfium.FPDFTextObj_SetTextRenderMode(pointer, pdfium.FPDF_TEXTRENDERMODE_STROKE)
        pdfium.FPDFPageObj_SetStrokeWidth(pointer, 1)
        pdfium.FPDFPageObj_Transform(pointer, 1, 0, 0, 1, 0, 0)  # Has its bounds found again.
    return bool(len(widthless) and _HIDDEN.search(page.get_textpage().get_text_range()))


def _runs(page: PdfTextPage, concealed: dict[int, Concealment], objects: int) -> list[Run]:
    text = page.get_text_range(errors="replace")
    if not concealed or (len(concealed) == objects and len(set(concealed.values())) == 1):
        return [Run(_plain(text), next(iter(concealed.values()), None))]
    count = page.count_chars()
    # The text leaves out some characters that are counted, and joins surrogates.
    if len(text) != count or _ASTRAL.search(text):
        codes = (pdfium.FPDFText_GetUnicode(page.raw, index) for index in range(count))
        text = "".join(chr(min(code, sys.maxunicode)) for code in codes)
    owners = map(bare.object_of_character, repeat(bare.address(page.raw)), range(count))
    runs: list[Run] = []
    done = 0
    for concealment, characters in groupby(map(concealed.get, owners)):
        piece = text[done : (done := done + len(list(characters)))]
        piece = piece.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        runs.append(Run(_plain(piece), concealment))
    return runs


def _plain(text: str) -> str:
    for theirs, ours in _REPLACED:
        text = text.replace(theirs, ours)
    return text


def _why_unread(text: str, page: PdfPage, shapes: Shapes) -> str | None:
    letters = len(text) - text.count(" ") - text.count("\n")
    unmapped = len(_UNMAPPED.findall(text))
    if unmapped >= max(_FEWEST_UNMAPPED_IN_GIBBERISH, _SHARE_UNMAPPED_IN_GIBBERISH * letters):
        return "its fonts do not say which letters they draw"
    if letters > _MOST_CHARACTERS_BESIDE_A_SCAN:
        return None
    width, height = page.get_size()
    pictures = shapes.boxes[shapes.is_picture]
    pictured = (pictures[:, 2:] - pictures[:, :2]).prod(axis=1).sum() / max(1, width * height)
    is_drawn = len(pictures) or len(shapes.order) >= _FEWEST_OUTLINED_LETTERS
    if pictured >= _SHARE_OF_PAGE_UNDER_A_SCAN or (is_drawn and not letters):
        return "there is a picture in place of text, which may be a scan"
    return None


def _pages(numbers: list[int]) -> str:
    """Such as "pages 2, 5-9"."""
    ranges = (list(run) for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0]))
    named = (f"{run[0][1]}-{run[-1][1]}" if len(run) > 1 else str(run[0][1]) for run in ranges)
    return f"page{'s' * (len(numbers) > 1)} {', '.join(named)}"
