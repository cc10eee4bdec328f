"""The objects that a page draws, in order. This runs for every word, so it calls PDFium bare."""

import re
from ctypes import addressof, c_float, c_int, c_ubyte, c_uint, c_ulong
from math import hypot
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from wmtrace.inputs.documents.extract import HIDDEN_CHARACTERS

Handle = Any
"""A pointer into PDFium, valid while its page is open."""

DROPPABLE = re.compile(f"[{HIDDEN_CHARACTERS}\U00010000-\U000dffff]+")
INVISIBLE_MODES = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)
_STROKING_MODES = (pdfium.FPDF_TEXTRENDERMODE_STROKE, pdfium.FPDF_TEXTRENDERMODE_STROKE_CLIP)
_SMALLEST_BACKDROP_POINTS = 3


class Matrix(NamedTuple):
    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    e: float = 0
    f: float = 0

    def then(self, outer: "Matrix") -> "Matrix":
        a, b, c, d, e, f = outer
        return Matrix(
            *(self.a * a + self.b * c, self.a * b + self.b * d),
            *(self.c * a + self.d * c, self.c * b + self.d * d),
            *(self.e * a + self.f * c + e, self.e * b + self.f * d + f),
        )

    def box(self, left: float, bottom: float, right: float, top: float) -> tuple[float, ...]:
        corners = [(x, y) for x in (left, right) for y in (bottom, top)]
        xs = [self.a * x + self.c * y + self.e for x, y in corners]
        ys = [self.b * x + self.d * y + self.f for x, y in corners]
        return min(xs), min(ys), max(xs), max(ys)


class Content:
    """Rows of numbers. A box is left, bottom, right and top, in points on the page."""

    def __init__(self, page: Handle, *, has_marks: bool) -> None:
        self.text_handles: list[Handle] = []
        self.texts: list[tuple[float, ...]] = []
        """Box, order, red, green, blue, opacity, size, render mode, in a form, in a layer."""
        self.shapes: list[tuple[float, ...]] = []
        """Box, order, red, green, blue, opacity, is a picture, is a plain rectangle."""
        self.has_droppable_replacement = False
        self._has_marks = has_marks
        self._order = 0
        self._floats = [c_float() for _ in range(5)]
        self._channels = [c_uint() for _ in range(4)]
        self._matrix = pdfium.FS_MATRIX()
        count = pdfium.FPDFPage_CountObjects(page)
        self._walk([pdfium.FPDFPage_GetObject(page, index) for index in range(count)], None, False)

    def _walk(self, handles: list[Handle], outer: Matrix | None, in_layer: bool) -> None:
        left, bottom, right, top, size = self._floats
        red, green, blue, alpha = self._channels
        matrix = self._matrix
        for handle in handles:
            kind = pdfium.FPDFPageObj_GetType(handle)
            if kind == pdfium.FPDF_PAGEOBJ_FORM:
                self._form(handle, outer, in_layer)
                continue
            pdfium.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
            box = (left.value, bottom.value, right.value, top.value)
            if outer:
                box = outer.box(*box)
            self._order += 1
            if kind != pdfium.FPDF_PAGEOBJ_TEXT:
                if min(box[2] - box[0], box[3] - box[1]) >= _SMALLEST_BACKDROP_POINTS:
                    self._shape(handle, kind, box)
                continue
            mode = pdfium.FPDFTextObj_GetTextRenderMode(handle)
            is_outline = mode in _STROKING_MODES
            get = (
                pdfium.FPDFPageObj_GetStrokeColor if is_outline else pdfium.FPDFPageObj_GetFillColor
            )
            is_known = get(handle, red, green, blue, alpha)
            colour = (
                (red.value, green.value, blue.value, alpha.value) if is_known else (0, 0, 0, 255)
            )
            pdfium.FPDFTextObj_GetFontSize(handle, size)
            pdfium.FPDFPageObj_GetMatrix(handle, matrix)
            up_x, up_y = matrix.c, matrix.d
            if outer:
                up_x, up_y = up_x * outer.a + up_y * outer.c, up_x * outer.b + up_y * outer.d
            points = abs(size.value) * hypot(up_x, up_y)
            is_layered = (self._has_marks and self._read_marks(handle)) or in_layer
            self.text_handles.append(handle)
            self.texts.append((*box, self._order, *colour, points, mode, bool(outer), is_layered))

    def _form(self, handle: Handle, outer: Matrix | None, in_layer: bool) -> None:
        pdfium.FPDFPageObj_GetMatrix(handle, self._matrix)
        own = Matrix(*(getattr(self._matrix, name) for name in Matrix._fields))
        count = pdfium.FPDFFormObj_CountObjects(handle)
        children = [pdfium.FPDFFormObj_GetObject(handle, index) for index in range(count)]
        in_layer = in_layer or (self._has_marks and self._read_marks(handle))
        self._walk(children, own.then(outer) if outer else own, in_layer)

    def _shape(self, handle: Handle, kind: int, box: tuple[float, ...]) -> None:
        if kind != pdfium.FPDF_PAGEOBJ_PATH:
            self.shapes.append(
                (*box, self._order, 0, 0, 0, 255, kind == pdfium.FPDF_PAGEOBJ_IMAGE, False)
            )
            return
        fill, stroke = c_int(), c_int()
        pdfium.FPDFPath_GetDrawMode(handle, fill, stroke)
        if fill.value:
            is_known = pdfium.FPDFPageObj_GetFillColor(handle, *self._channels)
            is_plain = is_known and pdfium.FPDFPath_CountSegments(handle) <= 5
            colour = (channel.value for channel in self._channels)
            self.shapes.append((*box, self._order, *colour, False, is_plain))

    def _read_marks(self, handle: Handle) -> bool:
        """Note its replacement text, and tell whether it is in a layer that can be off."""
        in_layer = False
        needed = c_ulong()
        for index in range(pdfium.FPDFPageObj_CountMarks(handle)):
            mark = pdfium.FPDFPageObj_GetMark(handle, index)
            pdfium.FPDFPageObjMark_GetName(mark, None, 0, needed)
            in_layer |= needed.value == len("OC\0".encode("utf-16-le"))
            if pdfium.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", None, 0, needed):
                blob = (c_ubyte * needed.value)()
                pdfium.FPDFPageObjMark_GetParamBlobValue(
                    mark, b"ActualText", blob, len(blob), needed
                )
                encoding = (
                    "utf-16" if bytes(blob[:2]) in (b"\xfe\xff", b"\xff\xfe") else "utf-8-sig"
                )
                self.has_droppable_replacement |= bool(
                    DROPPABLE.search(bytes(blob).decode(encoding, "replace"))
                )
        return in_layer


def identity(handle: Handle) -> int:
    return addressof(handle.contents) if handle else 0
