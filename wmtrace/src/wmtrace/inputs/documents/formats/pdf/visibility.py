"""Which of a page's text objects a reader cannot see.

Geometry clears most text at once. What it cannot clear is put to the test: the page is rendered
with that text and without it, and text that changes no pixel is not seen.
"""

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray
from pypdfium2 import PdfBitmap, PdfPage

from wmtrace.core.arrays import Bools, Ints
from wmtrace.inputs.documents.concealment import (
    FAINTEST_OPACITY,
    SAME_COLOUR_LEVELS,
    TINY_POINTS,
    Concealment,
    Hiding,
    OrdinaryUse,
)
from wmtrace.inputs.documents.formats.pdf import bare
from wmtrace.inputs.documents.formats.pdf.content import Floats, Shapes, Texts

_INVISIBLE_MODES = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)
_RENDERED_PIXELS_PER_POINT = 1.0
_LONGEST_RENDERED_SIDE = 2000
# Thin strokes fill about half of a pixel at that scale, so they show half of their contrast.
_LEAST_VISIBLE_CHANGE = SAME_COLOUR_LEVELS // 2
_LEAST_CONTRAST_OF_A_SCAN = 40
_SLACK_POINTS = 1
_TALLEST_TINY_POINTS = 1.5 * TINY_POINTS
_TEXTS_AT_ONCE = 2000


def concealed_objects(page: PdfPage, texts: Texts, shapes: Shapes) -> dict[int, Concealment]:
    """By each object's handle."""
    left, bottom, right, top = page.get_bbox()
    x0, y0, x1, y1 = texts.boxes.T
    thickness = np.minimum(x1 - x0, y1 - y0)
    is_off_page = (x1 < left) | (x0 > right) | (y1 < bottom) | (y0 > top)
    is_undrawn = (texts.mode == _INVISIBLE_MODES[0]) | (texts.mode == _INVISIBLE_MODES[1])
    # A "DRAFT" across the page is often as faint as a tenth, and meant to be seen.
    is_transparent = texts.opacity <= FAINTEST_OPACITY / 2
    # A Type 3 font has a scale of its own, so the size alone can mislead.
    is_tiny = (texts.points <= TINY_POINTS) & (thickness <= _TALLEST_TINY_POINTS) & (thickness > 0)
    is_certain = is_off_page | is_undrawn | is_transparent | is_tiny
    with_picture, is_covered, is_faint = _suspects(texts, shapes)
    in_doubt = (is_covered | is_faint | texts.in_layer) & (thickness > 0) & ~is_certain
    is_unseen = _changes_nothing(page, texts, in_doubt)
    if not (is_certain | is_unseen).any():
        return {}
    # OCR goes over a scan in ink that does not show, or else beneath the scan. Some programs do
    # the same for letters that they draw as outlines.
    is_ocr = (is_undrawn | is_transparent | (is_unseen & is_covered & with_picture)) & ~is_off_page
    if (is_ocr & with_picture).mean() <= 0.5:
        is_ocr = _over_detail(page, texts, is_ocr)
    in_figure = texts.in_form & ~texts.in_form.all()
    found: dict[int, Concealment] = {}
    # Later reasons override earlier ones.
    for how, chosen in (
        (Hiding.SAME_COLOUR, is_unseen),
        (Hiding.HIDDEN, is_unseen & texts.in_layer & ~is_faint),
        (Hiding.COVERED, is_unseen & is_covered),
        (Hiding.TINY, is_tiny),
        (Hiding.TRANSPARENT, is_transparent),
        (Hiding.INVISIBLE_RENDER_MODE, is_undrawn),
        (Hiding.OFF_PAGE, is_off_page),
    ):
        for use, among in (
            (None, chosen),
            (OrdinaryUse.ARTWORK, chosen & in_figure),
            (OrdinaryUse.OCR_LAYER, chosen & is_ocr),
        ):
            found |= dict.fromkeys(texts.handles[among].tolist(), Concealment(how, use))
    return found


def _suspects(texts: Texts, shapes: Shapes) -> tuple[Bools, Bools, Bools]:
    """Which texts share their place with a picture, may be covered, and may lack contrast."""
    count = len(texts.order)
    with_picture, is_covered = np.zeros((2, count), np.bool_)
    background = np.full((count, 3), 255, np.float32)
    left, bottom, right, top = shapes.boxes.T[:, None, :]  # each (1, shapes)
    for start in range(0, count if len(shapes.order) else 0, _TEXTS_AT_ONCE):
        some = slice(start, start + _TEXTS_AT_ONCE)
        x0, y0, x1, y1 = texts.boxes[some].T[:, :, None]  # each (texts, 1)
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        meets = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)  # (texts, shapes)
        below = meets & (shapes.order < texts.order[some, None])
        spans = (left - _SLACK_POINTS <= x0) & (x1 <= right + _SLACK_POINTS)
        with_picture[some] = (meets & shapes.is_picture).any(axis=1)
        is_covered[some] = (meets & spans & ~below).any(axis=1)
        nearest = len(shapes.order) - 1 - below[:, ::-1].argmax(axis=1)
        background[some] = np.where(below.any(axis=1)[:, None], shapes.colours[nearest], 255)
    # Of an unknown background, only white is suspected: rendering for every colour costs too much.
    difference = np.abs(texts.colours - np.nan_to_num(background, nan=255))
    return with_picture, is_covered, difference.max(axis=1) <= SAME_COLOUR_LEVELS


class _Rendering:
    """The part of a page that holds the given boxes."""

    def __init__(self, page: PdfPage, boxes: Floats) -> None:
        self._page = page
        left, bottom, right, top = page.get_bbox()
        longest = max(right - left, top - bottom, 1)
        self._scale = min(_RENDERED_PIXELS_PER_POINT, _LONGEST_RENDERED_SIDE / longest)
        low = np.maximum(boxes[:, :2].min(axis=0) - _SLACK_POINTS, (left, bottom))
        high = np.minimum(boxes[:, 2:].max(axis=0) + _SLACK_POINTS, (right, top))
        self._origin = np.array([low[0], high[1]])
        self._size = np.maximum(np.ceil((high - low) * self._scale), 1).astype(int).tolist()
        # (left, top) of the whole page in the bitmap, then its width and height.
        whole = np.array([left - low[0], high[1] - top, right - left, top - bottom]) * self._scale
        self._whole = np.rint(whole).astype(int).tolist()

    def pixels(self, without: Ints) -> NDArray[np.int16]:
        """(rows, columns, 3), with the given objects left out."""
        for handle in without.tolist():
            bare.set_active(handle, False)
        width, height = self._size
        bitmap = PdfBitmap.new_native(width, height, pdfium.FPDFBitmap_BGRx)
        try:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            unrotated = -pdfium.FPDFPage_GetRotation(self._page) % 4
            pdfium.FPDF_RenderPageBitmap(bitmap, self._page, *self._whole, unrotated, 0)
            return bitmap.to_numpy()[:, :, :3].astype(np.int16)
        finally:
            bitmap.close()
            for handle in without.tolist():
                bare.set_active(handle, True)

    def region(self, box: Floats) -> tuple[slice, slice]:
        left, right = (box[[0, 2]] - self._origin[0]) * self._scale
        top, bottom = (self._origin[1] - box[[3, 1]]) * self._scale
        return slice(max(0, int(top)), int(bottom) + 2), slice(max(0, int(left)), int(right) + 2)


def _changes_nothing(page: PdfPage, texts: Texts, in_doubt: Bools) -> Bools:
    unseen = np.zeros(len(in_doubt), np.bool_)
    if in_doubt.any():
        rendering = _Rendering(page, texts.boxes[in_doubt])
        # Other text is left out of both, or white letters would show where they cross it.
        others = texts.handles[~in_doubt]
        change = np.abs(rendering.pixels(others) - rendering.pixels(texts.handles))
        for index in in_doubt.nonzero()[0].tolist():
            largest = change[rendering.region(texts.boxes[index])].max(initial=0)
            unseen[index] = largest <= _LEAST_VISIBLE_CHANGE
    return unseen


def _over_detail(page: PdfPage, texts: Texts, in_doubt: Bools) -> Bools:
    """Where the page, without its text, shows something that could be the same letters."""
    detailed = np.zeros(len(in_doubt), np.bool_)
    if in_doubt.any():
        rendering = _Rendering(page, texts.boxes[in_doubt])
        green = rendering.pixels(texts.handles)[:, :, 1]
        for index in in_doubt.nonzero()[0].tolist():
            region = green[rendering.region(texts.boxes[index])]
            detailed[index] = not region.size or np.ptp(region) >= _LEAST_CONTRAST_OF_A_SCAN
    return detailed
