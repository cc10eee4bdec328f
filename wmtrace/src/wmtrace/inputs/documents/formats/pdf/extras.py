"""The text of a PDF that is not on its pages: fields, annotations, bookmarks and metadata."""

import html
import logging
import re
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ubyte, c_ulong, c_ushort, cast, create_string_buffer
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfDocument, PdfPage

from wmtrace.inputs.documents.concealment import Concealment, Hiding, Run
from wmtrace.inputs.documents.extract import Extract

_DESCRIPTIVE = ("Title", "Subject", "Keywords")
_WITHOUT_TEXT = (pdfium.FPDF_ANNOT_POPUP,)
_TYPED_FIELDS = (
    pdfium.FPDF_FORMFIELD_TEXTFIELD,
    pdfium.FPDF_FORMFIELD_COMBOBOX,
    pdfium.FPDF_FORMFIELD_LISTBOX,
)
_NOT_VIEWED = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_XMP = re.compile(rb"<x:xmpmeta(?:[^<]++|<(?!/?x:xmpmeta))*+</x:xmpmeta>")
_XML_TEXT = re.compile(r">([^<>]+)<|=\"([^\"<>]+)\"")

# With no handler, a warning about a flaw in the file would go to the terminal.
logging.getLogger("pypdfium2").addHandler(logging.NullHandler())

Handle = Any
Attachment = tuple[str, bytes]


def add_annotations(
    found: Extract, pdf: PdfDocument, page: PdfPage, place: str
) -> Iterator[Attachment]:
    """Yields the files that they hold."""
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        if not (annotation := pdfium.FPDFPage_GetAnnot(page, index)):
            continue
        try:
            subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
            where = f"{place}, annotation {index + 1}"
            if subtype == pdfium.FPDF_ANNOT_WIDGET:
                _add_field(found, pdf, annotation, place)
            elif subtype not in _WITHOUT_TEXT and (text := _entry(annotation, b"Contents")):
                if subtype == pdfium.FPDF_ANNOT_LINK:
                    found.add_technical(where, text)
                else:
                    is_typed_on_page = subtype == pdfium.FPDF_ANNOT_FREETEXT
                    found.add_runs(where, [_run(annotation, text)], in_body=is_typed_on_page)
            if subtype == pdfium.FPDF_ANNOT_FILEATTACHMENT:
                yield from _attachment(pdfium.FPDFAnnot_GetFileAttachment(annotation))
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _add_field(found: Extract, pdf: PdfDocument, annotation: Handle, place: str) -> None:
    name = _entry(annotation, b"T")
    value = _entry(annotation, b"V") if pdfium.FPDFAnnot_HasKey(annotation, b"DA") else ""
    # Only the form knows the value that a widget inherits from its field.
    if pdf.formenv and (kind := pdfium.FPDFAnnot_GetFormFieldType(pdf.formenv, annotation)) >= 0:
        name = _wide(pdfium.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation)
        value = _wide(pdfium.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation)
        value = value if kind in _TYPED_FIELDS else ""
    if value.strip():
        found.add_runs(f"{place}, field {name}", [_run(annotation, value)])
    found.add_technical(f"{place}, tooltip of field {name}", _entry(annotation, b"TU"))


def _run(annotation: Handle, text: str) -> Run:
    is_hidden = pdfium.FPDFAnnot_GetFlags(annotation) & _NOT_VIEWED
    return Run(re.sub("\r\n?", "\n", text), Concealment(Hiding.HIDDEN) if is_hidden else None)


def add_metadata(found: Extract, pdf: PdfDocument, data: bytes) -> None:
    values: set[str] = set()
    for field in PdfDocument.METADATA_KEYS:
        values.add(value := _wide(pdfium.FPDF_GetMetaText, pdf, field.encode()))
        add = found.add_aside if field in _DESCRIPTIVE else found.add_technical
        add(f"metadata, {field}", value)
    # The standard has XMP stored uncompressed, so that it can be found without parsing.
    for packet in _XMP.findall(data):
        _add_xml(found.add_technical, "XMP metadata", packet, values)
    for index in range(pdfium.FPDF_GetXFAPacketCount(pdf)):
        packet = _bytes(pdfium.FPDF_GetXFAPacketContent, pdf, index)
        add = found.add_aside if b"<xfa:data" in packet[:200] else found.add_technical
        _add_xml(add, "XFA form", packet, values)
    for number, bookmark in enumerate(pdf.get_toc(), 1):
        found.add_technical(f"bookmark {number}", _wide(pdfium.FPDFBookmark_GetTitle, bookmark))


def _add_xml(add: Callable[[str, str], None], place: str, xml: bytes, seen: set[str]) -> None:
    for match in _XML_TEXT.finditer(xml.decode(errors="replace")):
        text = html.unescape(match[1] or match[2])
        if text not in seen and (match[1] or not text.isascii()):
            seen.add(text)
            add(place, text)


def attachments(pdf: PdfDocument) -> Iterator[Attachment]:
    for index in range(pdfium.FPDFDoc_GetAttachmentCount(pdf)):
        yield from _attachment(pdfium.FPDFDoc_GetAttachment(pdf, index))


def _attachment(handle: Handle) -> Iterator[Attachment]:
    if handle:
        name = _wide(pdfium.FPDFAttachment_GetName, handle)
        yield name, _bytes(pdfium.FPDFAttachment_GetFile, handle)


def _entry(annotation: Handle, key: bytes) -> str:
    return _wide(pdfium.FPDFAnnot_GetStringValue, annotation, key)


def _wide(function: Callable[..., int], *arguments: object) -> str:
    """PDFium is asked once for a string's size, and again for the string."""
    size = function(*arguments, None, 0)
    if size <= 2:
        return ""
    buffer = create_string_buffer(size)
    function(*arguments, cast(buffer, POINTER(c_ushort)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _bytes(function: Callable[..., int], *arguments: object) -> bytes:
    size = c_ulong()
    function(*arguments, None, 0, size)
    buffer = (c_ubyte * size.value)()
    function(*arguments, buffer, len(buffer), size)
    return bytes(buffer)
