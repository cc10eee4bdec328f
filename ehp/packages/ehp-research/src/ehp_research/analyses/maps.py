"""Rate maps and their scores. Maps are [units, height, width], with NaN where never observed."""

from typing import Any

import numpy as np

from ehp_sn.identity import Array

MIN_OVERLAP = 8
CENTRAL_PEAK_EDGE = 0.2


def _divide(top: Array, bottom: Array, defined: Array) -> Array:
    return np.where(defined, top / np.where(defined, bottom, 1), np.nan)


def rate_maps(activity: Array, position: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Mean activity [steps, units] in each cell, and the number of visits to each cell."""
    cells, units = shape[0] * shape[1], activity.shape[1]
    visits = np.bincount(position, minlength=cells)
    bins = np.arange(units) * cells + position[:, None].astype(np.int64)
    totals = np.bincount(bins.ravel(), activity.ravel(), units * cells).reshape(units, cells)
    return _divide(totals, visits, visits > 0).reshape(-1, *shape), visits.reshape(shape)


def spatial_information(maps: Array, visits: Array) -> Array:
    """Skaggs' measure in bits for each unit of activity: sum_i p_i (r_i / r) log2(r_i / r).

    p is the occupancy and r the mean rate. It is NaN for a silent unit or a negative rate.
    """
    rates, occupancy = maps[:, visits > 0], visits[visits > 0] / visits.sum()
    mean = (rates @ occupancy)[:, None]
    relative = _divide(rates, mean, (mean > 0) & (rates >= 0).all(1, keepdims=True))
    return (relative * np.log2(np.where(relative > 0, relative, 1))) @ occupancy


def _pearson(n: Array, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    """The correlation from a count and five sums, of values whose spread is near 1."""
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    defined = (n >= MIN_OVERLAP) & (np.minimum(spread_x, spread_y) > 1e-9 * n * n)
    return _divide(n * xy - x * y, np.sqrt(np.abs(spread_x * spread_y)), defined).clip(-1, 1)


def autocorrelograms(maps: Array) -> Array:
    """Each map's Pearson correlation with itself at every shift, over the cells observed in both.

    The result is [units, 2 height - 1, 2 width - 1], with no shift in the middle.
    """
    size, known = (2 * maps.shape[1] - 1, 2 * maps.shape[2] - 1), np.isfinite(maps)
    centred = maps - np.nanmean(maps, (1, 2), keepdims=True)
    spread = np.nanstd(maps, (1, 2), keepdims=True)
    values = np.nan_to_num(_divide(centred, spread, spread > 1e-12))
    one, linear, square = (np.fft.rfft2(a, size) for a in (known, values, values**2))

    def overlap(left: Array, right: Array) -> Array:
        return np.fft.fftshift(np.fft.irfft2(left * right.conj(), size), (1, 2))

    x, xx = overlap(linear, one), overlap(square, one)
    y, yy = x[:, ::-1, ::-1], xx[:, ::-1, ::-1]
    return _pearson(overlap(one, one).round(), x, y, xx, yy, overlap(linear, linear))


def _rotated(images: Array, rows: Array, columns: Array, degrees: int) -> Array:
    """Bilinear samples at offsets from the middle, turned by `degrees`."""
    turned = (rows + 1j * columns) * np.exp(1j * np.radians(degrees))
    y, x = (
        turned.real.round(9) + images.shape[1] // 2,
        turned.imag.round(9) + images.shape[2] // 2,
    )
    top, left, bottom, right = (f(v).astype(int) for f in (np.floor, np.ceil) for v in (y, x))
    upper, lower = (
        images[:, row, left] + (x - left) * (images[:, row, right] - images[:, row, left])
        for row in (top, bottom)
    )
    return upper + (y - top) * (lower - upper)


def symmetry_scores(correlograms: Array) -> tuple[Array, Array]:
    """The grid score min(r60, r120) - max(r30, r90, r150), and the fourfold r90 - max(r45, r135).

    r is the correlation of a ring with its rotation. The ring begins where the central peak's
    mean falls below 0.2. Each score is the best over the ring's possible outer radii.
    """
    height, width = correlograms.shape[1:]
    reach = min(height, width) // 2
    rows, columns = np.indices((height, width)) - np.array([height // 2, width // 2])[:, None, None]
    disc = np.hypot(rows, columns) <= reach
    rows, columns, values = rows[disc], columns[disc], correlograms[:, disc]
    radius, radii = np.hypot(rows, columns), np.arange(reach + 1)
    on_circle, known = radius.round()[:, None] == radii, np.isfinite(values)
    is_low = np.nan_to_num(values) @ on_circle < CENTRAL_PEAK_EDGE * (known * 1.0 @ on_circle)
    inner = np.where(is_low.any(1), is_low.argmax(1), reach + 1)[:, None]
    within = (radius[:, None] <= radii).astype(float)
    r: dict[int, Array] = {}
    for degrees in (30, 45, 60, 90, 120, 135, 150):
        turned = _rotated(correlograms, rows, columns, degrees)
        used = known & np.isfinite(turned) & (radius >= inner)
        x, y = np.where(used, values, 0), np.where(used, turned, 0)
        sums = (term @ within for term in (used * 1.0, x, y, x * x, y * y, x * y))
        r[degrees] = np.where(radii >= inner + 2, _pearson(*sums), np.nan)
    grid = np.minimum(r[60], r[120]) - np.maximum.reduce([r[30], r[90], r[150]])
    return np.fmax.reduce(grid, 1), np.fmax.reduce(r[90] - np.maximum(r[45], r[135]), 1)


def spacings(correlograms: Array) -> Array:
    """The median distance, in cells, to the six nearest positive peaks; NaN with under four."""
    from scipy import ndimage

    filled = np.nan_to_num(correlograms, nan=-1)
    peaks = (filled == ndimage.maximum_filter(filled, (1, 3, 3))) & (filled > 0.1)
    middle, found = np.array(filled.shape[1:]) // 2, np.full(len(filled), np.nan)
    for unit, own in enumerate(peaks):
        distance = np.sort(np.hypot(*(np.argwhere(own) - middle).T))
        nearest = distance[distance > 0][:6]
        found[unit] = np.median(nearest) if len(nearest) >= 4 else np.nan
    return found


def has_one_field(maps: Array) -> Array:
    """Whether the cells above half the peak are one patch, of at most a quarter of those seen."""
    from scipy import ndimage

    filled = np.nan_to_num(maps)
    active = filled > filled.max((1, 2), keepdims=True) / 2
    labelled: list[Any] = [ndimage.label(own, np.ones((3, 3))) for own in active]
    patches = np.array([count for _, count in labelled])
    return (patches == 1) & (active.sum((1, 2)) <= np.isfinite(maps).sum((1, 2)) / 4)
