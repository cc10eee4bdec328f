"""Which of a page's text objects a reader cannot see.

Geometry clears most text at once. What it cannot clear is put to the test: the page is rendered
with that text and without it, and text that changes no pixel is not seen.
"""

from typing import NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray
from pypdfium2 import PdfBitmap, PdfPage

from wmtrace.inputs.documents.concealment import (
    FAINTEST_OPACITY,
    SAME_COLOUR_LEVELS,
    TINY_POINTS,
    Concealment,
    Hiding,
    OrdinaryUse,
)
from wmtrace.inputs.documents.formats.pdf.content import INVISIBLE_MODES, Content, identity

Floats = NDArray[np.float32]
Bools = NDArray[np.bool_]

_RENDERED_PIXELS_PER_POINT = 1.0
_LONGEST_RENDERED_SIDE = 2000
# Thin strokes fill about half of a pixel at that scale, so they show half of their contrast.
_LEAST_VISIBLE_CHANGE = SAME_COLOUR_LEVELS // 2
_LEAST_CONTRAST_OF_A_SCAN = 40
_MOST_SHAPES = 2000
_SLACK_POINTS = 1


class _Texts(NamedTuple):
    boxes: Floats  # (texts, 4)
    order: Floats
    colours: Floats  # (texts, 3)
    opacity: Floats
    points: Floats
    mode: Floats
    in_form: Bools
    in_layer: Bools


class _Shapes(NamedTuple):
    boxes: Floats  # (shapes, 4)
    order: Floats
    colours: Floats  # (shapes, 3)
    is_picture: Bools
    is_plain: Bools


def concealed_objects(page: PdfPage, content: Content) -> dict[int, Concealment]:
    """By each object's identity."""
    if not content.texts:
        return {}
    rows = np.array(content.texts, np.float32)
    texts = _Texts(rows[:, :4], rows[:, 4], rows[:, 5:8], *rows[:, 8:11].T, *(rows[:, 11:] > 0).T)
    shapes = _shapes(content)
    left, bottom, right, top = page.get_bbox()
    x0, y0, x1, y1 = texts.boxes.T
    has_ink = (x1 > x0) & (y1 > y0)
    is_off_page = (x1 < left) | (x0 > right) | (y1 < bottom) | (y0 > top)
    is_undrawn = np.isin(texts.mode, INVISIBLE_MODES) & ~is_off_page
    is_transparent = (texts.opacity <= 255 * FAINTEST_OPACITY / 2) & ~is_off_page & ~is_undrawn
    # A Type 3 font has a scale of its own, so the size alone can mislead.
    is_thin = np.minimum(x1 - x0, y1 - y0) <= 1.5 * TINY_POINTS
    is_tiny = (texts.points <= TINY_POINTS) & is_thin & has_ink
    under_picture, is_covered, is_faint = _suspects(texts, shapes)
    in_doubt = (is_covered | is_faint | texts.in_layer) & has_ink
    in_doubt &= ~(is_off_page | is_undrawn | is_transparent | is_tiny)
    is_unseen = _changes_nothing(page, content, texts.boxes, in_doubt)
    # OCR goes over a scan in ink that does not show, or else beneath the scan.
    may_be_ocr = under_picture & (is_undrawn | is_transparent | (is_unseen & is_covered))
    is_ocr = may_be_ocr if may_be_ocr.mean() > 0.5 else _over_detail(page, texts.boxes, may_be_ocr)
    found: dict[int, Concealment] = {}
    for how, chosen in (
        (Hiding.SAME_COLOUR, is_unseen),
        (Hiding.HIDDEN, is_unseen & texts.in_layer & ~is_faint),
        (Hiding.COVERED, is_unseen & is_covered),
        (Hiding.TINY, is_tiny),
        (Hiding.TRANSPARENT, is_transparent),
        (Hiding.INVISIBLE_RENDER_MODE, is_undrawn),
        (Hiding.OFF_PAGE, is_off_page),
    ):
        for index in chosen.nonzero()[0].tolist():
            use = OrdinaryUse.OCR_LAYER if is_ocr[index] else None
            if use is None and texts.in_form[index] and not texts.in_form.all():
                use = OrdinaryUse.ARTWORK
            found[identity(content.text_handles[index])] = Concealment(how, use)
    return found


def _shapes(content: Content) -> _Shapes:
    rows = np.array(content.shapes, np.float32).reshape(-1, 11)
    if len(rows) > _MOST_SHAPES:
        areas = (rows[:, 2] - rows[:, 0]) * (rows[:, 3] - rows[:, 1])
        rows = rows[np.sort(np.argsort(areas)[-_MOST_SHAPES:])]
    is_plain = (rows[:, 10] > 0) & (rows[:, 8] == 255)
    return _Shapes(rows[:, :4], rows[:, 4], rows[:, 5:8], rows[:, 9] > 0, is_plain)


def _suspects(texts: _Texts, shapes: _Shapes) -> tuple[Bools, Bools, Bools]:
    """Which texts share their place with a picture, may be covered, and may lack contrast."""
    count = len(texts.order)
    with_picture, is_covered = np.zeros((2, count), np.bool_)
    background = np.full((count, 3), 255, np.float32)
    is_background_known = np.ones(count, np.bool_)
    x, y = ((texts.boxes[:, :2] + texts.boxes[:, 2:]) / 2).T
    for box, order, colour, is_picture, is_plain in zip(*shapes, strict=True):
        meets = (box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3])
        if not meets.any():
            continue
        below = meets & (order < texts.order)
        with_picture |= meets & is_picture
        holds = (box[0] - _SLACK_POINTS <= texts.boxes[:, 0]) & (
            texts.boxes[:, 2] <= box[2] + _SLACK_POINTS
        )
        is_covered |= meets & holds & ~below
        background[below] = colour if not is_picture else 255
        is_background_known[below] = is_plain
    is_faint = np.abs(texts.colours - background).max(axis=1) <= SAME_COLOUR_LEVELS
    is_white = texts.colours.min(axis=1) >= 255 - SAME_COLOUR_LEVELS
    return with_picture, is_covered, is_faint | (is_white & ~is_background_known)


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

    def pixels(self) -> NDArray[np.int16]:
        """(rows, columns, 3)"""
        width, height = self._size
        bitmap = PdfBitmap.new_native(width, height, pdfium.FPDFBitmap_BGRx)
        try:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            unrotated = -pdfium.FPDFPage_GetRotation(self._page) % 4
            pdfium.FPDF_RenderPageBitmap(bitmap, self._page, *self._whole, unrotated, 0)
            return bitmap.to_numpy()[:, :, :3].astype(np.int16)
        finally:
            bitmap.close()

    def region(self, box: Floats) -> tuple[slice, slice]:
        left, right = (box[[0, 2]] - self._origin[0]) * self._scale
        top, bottom = (self._origin[1] - box[[3, 1]]) * self._scale
        return slice(max(0, int(top)), int(bottom) + 2), slice(max(0, int(left)), int(right) + 2)


def _changes_nothing(page: PdfPage, content: Content, boxes: Floats, in_doubt: Bools) -> Bools:
    unseen = np.zeros(len(boxes), np.bool_)
    if not (indices := in_doubt.nonzero()[0].tolist()):
        return unseen
    rendering = _Rendering(page, boxes[in_doubt])
    with_text = rendering.pixels()
    for index in indices:
        pdfium.FPDFPageObj_SetIsActive(content.text_handles[index], False)
    change = np.abs(with_text - rendering.pixels())
    for index in indices:
        pdfium.FPDFPageObj_SetIsActive(content.text_handles[index], True)
        unseen[index] = (
            change[rendering.region(boxes[index])].max(initial=0) <= _LEAST_VISIBLE_CHANGE
        )
    return unseen


def _over_detail(page: PdfPage, boxes: Floats, in_doubt: Bools) -> Bools:
    """Where the page shows something that could be the text's letters."""
    detailed = np.zeros(len(boxes), np.bool_)
    if in_doubt.any():
        rendering = _Rendering(page, boxes[in_doubt])
        grey = rendering.pixels()[:, :, 1]
        for index in in_doubt.nonzero()[0].tolist():
            region = grey[rendering.region(boxes[index])]
            detailed[index] = not region.size or np.ptp(region) >= _LEAST_CONTRAST_OF_A_SCAN
    return detailed
