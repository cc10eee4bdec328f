"""The PDFium functions that are called for every object of a page, with addresses as integers.

pypdfium2 wraps each pointer in an object and gives up the GIL for each call. Without either,
and writing straight into arrays, listing a page's objects takes a third of the time.
"""

from collections.abc import Callable
from ctypes import PYFUNCTYPE, c_int, c_void_p, cast
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray


def address(pointer: Any) -> int:
    return cast(pointer, c_void_p).value or 0


def _bare(function: Any, result: Any, *arguments: Any) -> Callable[..., int]:
    return PYFUNCTYPE(result, *arguments)(address(function))


page_object = _bare(pdfium.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
form_object = _bare(pdfium.FPDFFormObj_GetObject, c_void_p, c_void_p, c_int)
count_form_objects = _bare(pdfium.FPDFFormObj_CountObjects, c_int, c_void_p)
object_of_character = _bare(pdfium.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
kind = _bare(pdfium.FPDFPageObj_GetType, c_int, c_void_p)
render_mode = _bare(pdfium.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
count_segments = _bare(pdfium.FPDFPath_CountSegments, c_int, c_void_p)
count_marks = _bare(pdfium.FPDFPageObj_CountMarks, c_int, c_void_p)
mark = _bare(pdfium.FPDFPageObj_GetMark, c_void_p, c_void_p, c_int)
set_active = _bare(pdfium.FPDFPageObj_SetIsActive, c_int, c_void_p, c_int)


def _column_reader(
    function: Any, dtype: type[np.generic], outputs: int, width: int = 1
) -> Callable[[list[int]], NDArray[np.float32]]:
    """For a function that fills `outputs` pointers, each to `width` numbers of four bytes."""
    call = _bare(function, c_int, *[c_void_p] * (1 + outputs))

    def read(objects: list[int]) -> NDArray[np.float32]:
        """(objects, outputs * width), and NaN where PDFium has no answer."""
        rows = np.zeros((len(objects), outputs * width), dtype)
        first = rows.ctypes.data
        step = 4 * outputs * width
        targets = (range(first + 4 * each, first + rows.nbytes, step) for each in range(outputs))
        answered = list(map(call, objects, *targets))
        numbers = rows.astype(np.float32)
        if not all(answered):
            numbers[np.logical_not(answered)] = np.nan
        return numbers

    return read


bounds = _column_reader(pdfium.FPDFPageObj_GetBounds, np.float32, 4)
matrices = _column_reader(pdfium.FPDFPageObj_GetMatrix, np.float32, 1, width=6)
font_sizes = _column_reader(pdfium.FPDFTextObj_GetFontSize, np.float32, 1)
fill_colours = _column_reader(pdfium.FPDFPageObj_GetFillColor, np.uint32, 4)
stroke_colours = _column_reader(pdfium.FPDFPageObj_GetStrokeColor, np.uint32, 4)
draw_modes = _column_reader(pdfium.FPDFPath_GetDrawMode, np.int32, 2)
