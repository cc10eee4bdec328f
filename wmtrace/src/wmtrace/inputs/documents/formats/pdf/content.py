"""The objects that a page draws, as arrays in the order of drawing."""

import re
from collections.abc import Iterator
from ctypes import c_ubyte, c_ulong, cast
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray
from pypdfium2 import PdfPage

from wmtrace.core.arrays import Bools, Ints
from wmtrace.inputs.documents.extract import HIDDEN_CHARACTERS
from wmtrace.inputs.documents.formats.pdf import bare

Floats = NDArray[np.float32]

DROPPABLE = re.compile(f"[{HIDDEN_CHARACTERS}\U00010000-\U000dffff]+")
_SMALLEST_BACKDROP_POINTS = 3
_MOST_SHAPES = 2000
_SEGMENTS_OF_A_RECTANGLE = 5
_PAGE = np.array([[1, 0], [0, 1], [0, 0]], np.float32)


class Texts(NamedTuple):
    handles: Ints
    boxes: Floats  # (texts, 4): left, bottom, right and top, in points on the page
    order: Ints
    colours: Floats  # (texts, 3), and NaN for a pattern
    opacity: Floats
    points: Floats
    mode: Ints
    in_form: Bools
    in_layer: Bools


class Shapes(NamedTuple):
    """Pictures and fills that are large enough to lie behind text, or over it."""

    boxes: Floats  # (shapes, 4)
    order: Ints
    colours: Floats  # (shapes, 3), and NaN unless it is an opaque rectangle of one colour
    is_picture: Bools


class _Group(NamedTuple):
    """Objects that follow one another in the page or in one form."""

    handles: list[int]
    kinds: list[int]
    matrix: Floats  # (3, 2), to the page
    in_layer: bool


class Content:
    def __init__(self, page: PdfPage, *, has_marks: bool) -> None:
        self.has_droppable_replacement = False
        self._has_marks = has_marks
        self._layers: dict[int, bool] = {}
        count = pdfium.FPDFPage_CountObjects(page)
        top = list(map(bare.page_object, repeat(bare.address(page.raw)), range(count)))
        groups = list(self._groups(top, _PAGE, False))
        handles = np.array([each for group in groups for each in group.handles], np.int64)
        kinds = np.array([each for group in groups for each in group.kinds], np.int64)
        group_of = np.repeat(np.arange(len(groups)), [len(group.handles) for group in groups])
        matrices = np.array([group.matrix for group in groups])[group_of]  # (objects, 3, 2)
        boxes = bare.bounds(handles.tolist())
        if len(groups) > 1:
            boxes = _transformed(boxes, matrices)
        self.shapes = _shapes(handles, kinds, boxes)
        order = (kinds == pdfium.FPDF_PAGEOBJ_TEXT).nonzero()[0]
        texts: list[int] = handles[order].tolist()
        mode = np.fromiter(map(bare.render_mode, texts), np.int64, len(texts))
        paint = bare.fill_colours(texts)
        if (is_outline := mode % 4 == pdfium.FPDF_TEXTRENDERMODE_STROKE).any():
            paint[is_outline] = bare.stroke_colours(handles[order][is_outline].tolist())
        upward = np.einsum("ti,tij->tj", bare.matrices(texts)[:, 2:4], matrices[order, :2])
        points = np.abs(bare.font_sizes(texts)[:, 0]) * np.hypot(*upward.T)
        in_form = np.array([group.matrix is not _PAGE for group in groups])[group_of[order]]
        in_layer = np.array([group.in_layer for group in groups])[group_of[order]]
        if has_marks:
            in_layer |= np.fromiter(map(self._read_marks, texts), np.bool_, len(texts))
        self.texts = Texts(
            handles[order],
            boxes[order],
            order,
            paint[:, :3],
            paint[:, 3] / np.float32(255),
            points,
            mode,
            in_form,
            in_layer,
        )

    def _groups(self, handles: list[int], matrix: Floats, in_layer: bool) -> Iterator[_Group]:
        kinds = list(map(bare.kind, handles))
        done = 0
        for _ in range(kinds.count(pdfium.FPDF_PAGEOBJ_FORM)):
            index = kinds.index(pdfium.FPDF_PAGEOBJ_FORM, done)
            yield _Group(handles[done:index], kinds[done:index], matrix, in_layer)
            done = index + 1
            form = handles[index]
            inner = bare.matrices([form]).reshape(3, 2) @ matrix[:2]
            inner[2] += matrix[2]
            children = map(bare.form_object, repeat(form), range(bare.count_form_objects(form)))
            is_layered = in_layer or (self._has_marks and self._read_marks(form))
            yield from self._groups(list(children), inner, is_layered)
        yield _Group(handles[done:], kinds[done:], matrix, in_layer)

    def _read_marks(self, handle: int) -> bool:
        """Note its replacement text, and tell whether it is in a layer that can be off."""
        in_layer = False
        for index in range(bare.count_marks(handle)):
            mark = bare.mark(handle, index)
            if mark not in self._layers:
                self._layers[mark] = self._read_mark(mark)
            in_layer |= self._layers[mark]
        return in_layer

    def _read_mark(self, address: int) -> bool:
        mark = cast(address, pdfium.FPDF_PAGEOBJECTMARK)
        size = c_ulong()
        if pdfium.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", None, 0, size):
            blob = (c_ubyte * size.value)()
            pdfium.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", blob, len(blob), size)
            encoding = "utf-16" if bytes(blob[:2]) in (b"\xfe\xff", b"\xff\xfe") else "utf-8"
            text = bytes(blob).decode(encoding, "replace").removeprefix("\ufeff")
            self.has_droppable_replacement |= bool(DROPPABLE.search(text))
        name = (pdfium.FPDF_WCHAR * 3)()
        pdfium.FPDFPageObjMark_GetName(mark, name, 2 * len(name), size)
        return bytes(name) == "OC\0".encode("utf-16-le")


def _transformed(boxes: Floats, matrices: Floats) -> Floats:
    corners = boxes[:, [[0, 1], [0, 3], [2, 1], [2, 3]]]  # (objects, 4, 2)
    corners = corners @ matrices[:, :2] + matrices[:, 2:]
    return np.hstack((corners.min(axis=1), corners.max(axis=1)))


def _shapes(handles: Ints, kinds: Ints, boxes: Floats) -> Shapes:
    sizes = boxes[:, 2:] - boxes[:, :2]
    is_large = (sizes >= _SMALLEST_BACKDROP_POINTS).all(axis=1)
    order = (is_large & (kinds != pdfium.FPDF_PAGEOBJ_TEXT)).nonzero()[0]
    if len(order) > _MOST_SHAPES:
        order = np.sort(order[np.argsort(sizes[order].prod(axis=1))[-_MOST_SHAPES:]])
    # Only a path has a draw mode, and 0 is for one that is not filled.
    order = order[bare.draw_modes(handles[order].tolist())[:, 0] != 0]
    chosen: list[int] = handles[order].tolist()
    paint = bare.fill_colours(chosen)
    segments = np.fromiter(map(bare.count_segments, chosen), np.int64, len(chosen))
    is_plain = (segments > 0) & (segments <= _SEGMENTS_OF_A_RECTANGLE) & (paint[:, 3] == 255)
    paint[~is_plain] = np.nan
    return Shapes(boxes[order], order, paint[:, :3], kinds[order] == pdfium.FPDF_PAGEOBJ_IMAGE)
