"""Rate maps and their scores. Maps are [units, height, width], with NaN where never observed."""

from typing import Any

import numpy as np

from ehp_sn.contracts import MOVES
from ehp_sn.core.arrays import Array

MIN_OVERLAP = 8
CENTRAL_PEAK_EDGE = 0.2
# A single stripe or a slope is no band: the wave must repeat within the map.
MIN_BAND_CYCLES = 1.5
# A field runs along a wall if it covers this share of it.
WALL_COVERAGE = 0.7
MAX_BORDER_AREA = 0.4
MAX_FIELD_ELONGATION = 3


def _divide(top: Array, bottom: Array, defined: Array) -> Array:
    return np.where(defined, top / np.where(defined, bottom, 1), np.nan)


def rate_maps(
    activity: Array, position: Array, shape: tuple[int, int], spread: Any = None
) -> tuple[Array, Array]:
    """Mean activity [steps, units] in each cell, and the number of visits to each cell.

    With a sparse `spread` [cells, nodes], positions are nodes, each shared among nearby cells.
    """
    from scipy.sparse import csc_array

    steps = len(position)
    places = shape[0] * shape[1] if spread is None else spread.shape[1]
    visits = np.bincount(position, minlength=places)
    totals = csc_array((np.ones(steps), position, np.arange(steps + 1)), (places, steps)) @ activity
    if spread is not None:
        visits = spread @ visits
        totals = spread @ totals
    return _divide(totals.T, visits, visits > 0).reshape(-1, *shape), visits.reshape(shape)


def spatial_information(maps: Array, visits: Array) -> Array:
    """Skaggs' measure in bits for each unit of activity: sum_i p_i (r_i / r) log2(r_i / r).

    p is the occupancy and r the mean rate. It is NaN for a silent unit or a negative rate.
    """
    rates = maps[:, visits > 0]
    occupancy = visits[visits > 0] / visits.sum()
    mean = (rates @ occupancy)[:, None]
    relative = _divide(rates, mean, (mean > 0) & (rates >= 0).all(1, keepdims=True))
    return (relative * np.log2(np.where(relative > 0, relative, 1))) @ occupancy


def _pearson(n: Array, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    """The correlation from a count and five sums, of values whose spread is near 1."""
    spread_x = n * xx - x * x
    spread_y = n * yy - y * y
    defined = (n >= MIN_OVERLAP) & (np.minimum(spread_x, spread_y) > 1e-9 * n * n)
    return _divide(n * xy - x * y, np.sqrt(np.abs(spread_x * spread_y)), defined).clip(-1, 1)


def autocorrelograms(maps: Array) -> Array:
    """Each map's Pearson correlation with itself at every shift, over the cells observed in both.

    The result is [units, 2 height - 1, 2 width - 1], with no shift in the middle.
    """
    from scipy import fft

    # One larger than needed, since an odd length is often prime and then slow.
    size = (2 * maps.shape[1], 2 * maps.shape[2])
    known = np.isfinite(maps)
    centred = maps - np.nanmean(maps, (1, 2), keepdims=True)
    spread = np.nanstd(maps, (1, 2), keepdims=True)
    values = np.nan_to_num(_divide(centred, spread, spread > 1e-12))
    # Units nearly always share their observed cells, whose transform is then needed only once.
    shared = known[:1] if (known == known[:1]).all() else known
    one, linear, square = (fft.rfft2(a, size) for a in (shared * 1.0, values, values**2))

    def overlap(left: Array, right: Array) -> Array:
        return fft.fftshift(fft.irfft2(left * right.conj(), size), (1, 2))[:, 1:, 1:]

    x = overlap(linear, one)
    xx = overlap(square, one)
    y = x[:, ::-1, ::-1]
    yy = xx[:, ::-1, ::-1]
    return _pearson(overlap(one, one).round(), x, y, xx, yy, overlap(linear, linear))


def _rotated(images: Array, rows: Array, columns: Array, degrees: int) -> Array:
    """Bilinear samples at offsets from the middle, turned by `degrees`."""
    turned = (rows + 1j * columns) * np.exp(1j * np.radians(degrees))
    y = turned.real.round(9) + images.shape[1] // 2
    x = turned.imag.round(9) + images.shape[2] // 2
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
    # A correlogram is symmetric about its middle, so half of the disc stands for all of it.
    disc = (np.hypot(rows, columns) <= reach) & (rows * width + columns > 0)
    rows = rows[disc]
    columns = columns[disc]
    values = correlograms[:, disc]
    radius = np.hypot(rows, columns)
    radii = np.arange(reach + 1)
    on_circle = radius.round()[:, None] == radii
    known = np.isfinite(values)
    is_low = np.nan_to_num(values) @ on_circle < CENTRAL_PEAK_EDGE * (known * 1.0 @ on_circle)
    inner = np.where(is_low.any(1), is_low.argmax(1), reach + 1)[:, None]
    within = 2.0 * (radius[:, None] <= radii)
    r: dict[int, Array] = {}
    for degrees in (30, 45, 60, 90, 120, 135, 150):
        turned = _rotated(correlograms, rows, columns, degrees)
        used = known & np.isfinite(turned) & (radius >= inner)
        x = np.where(used, values, 0)
        y = np.where(used, turned, 0)
        sums = (term @ within for term in (used * 1.0, x, y, x * x, y * y, x * y))
        r[degrees] = np.where(radii >= inner + 2, _pearson(*sums), np.nan)
    grid = np.minimum(r[60], r[120]) - np.maximum.reduce([r[30], r[90], r[150]])
    return np.fmax.reduce(grid, 1), np.fmax.reduce(r[90] - np.maximum(r[45], r[135]), 1)


def spacings(correlograms: Array) -> Array:
    """The median distance, in cells, to the six nearest positive peaks; NaN with under four."""
    from scipy import ndimage

    filled = np.nan_to_num(correlograms, nan=-1)
    peaks = (filled == ndimage.maximum_filter(filled, (1, 3, 3))) & (filled > 0.1)
    middle = np.array(filled.shape[1:]) // 2
    found = np.full(len(filled), np.nan)
    for unit, own in enumerate(peaks):
        distance = np.sort(np.hypot(*(np.argwhere(own) - middle).T))
        nearest = distance[distance > 0][:6]
        found[unit] = np.median(nearest) if len(nearest) >= 4 else np.nan
    return found


def map_correlations(one: Array, other: Array) -> Array:
    """Pearson's r between each unit's two maps, over the cells observed in both: [units]."""
    both = np.isfinite(one + other).all(0)
    if both.sum() < MIN_OVERLAP:
        return np.full(len(one), np.nan)
    x, y = (rates[:, both] - rates[:, both].mean(1, keepdims=True) for rates in (one, other))
    spread = np.sqrt((x * x).sum(1) * (y * y).sum(1))
    return _divide((x * y).sum(1), spread, spread > 0)


def band_scores(maps: Array) -> Array:
    """The share of each map's variance in its strongest plane wave.

    It is 1 for sinusoidal stripes, 1/2 for a square lattice and 1/3 for a hexagonal one. A wave
    that is too long to repeat within the map scores 0.
    """
    size = (4 * maps.shape[1], 4 * maps.shape[2])  # Padding samples frequencies more finely.
    centred = np.nan_to_num(maps - np.nanmean(maps, (1, 2), keepdims=True))
    power = np.abs(np.fft.rfft2(centred.astype(np.float32), size)).reshape(len(maps), -1) ** 2
    down = np.fft.fftfreq(size[0])[:, None] * maps.shape[1]
    across = np.fft.rfftfreq(size[1]) * maps.shape[2]
    repeats = (np.hypot(down, across) >= MIN_BAND_CYCLES).ravel()[power.argmax(1)]
    total = np.isfinite(maps).sum((1, 2)) * np.square(centred).sum((1, 2))
    return _divide(2 * power.max(1) * repeats, total, total > 0).clip(max=1)


def _fields(maps: Array) -> Array:
    """Where each unit is in the upper half of its range."""
    low = np.nanmin(maps, (1, 2), keepdims=True)
    high = np.nanmax(maps, (1, 2), keepdims=True)
    return maps > (low + high) / 2


def wall_distances(passable: Array) -> Array:
    """[4, height, width]: the free cells between each cell and the wall in each direction."""
    height, width = passable.shape
    distance = np.zeros((len(MOVES), height, width))
    for _ in range(max(height, width)):
        beyond = np.pad(np.where(passable, distance + 1, 0), ((0, 0), (1, 1), (1, 1)))
        for side, (row, column) in enumerate(MOVES):
            distance[side] = beyond[side, 1 + row :, 1 + column :][:height, :width]
    return distance


def _coverage(maps: Array, walls: Array) -> Array:
    """[units, 4]: the share of the observed cells beside each side's walls that is in a field."""
    beside = ((walls == 0) & np.isfinite(maps[0])).reshape(len(walls), -1)
    return _fields(maps).reshape(len(maps), -1) @ (beside / beside.sum(1).clip(1)[:, None]).T


def border_scores(maps: Array, walls: Array) -> Array:
    """(c - d) / (c + d), after Solstad et al. (2008). `walls` is from `wall_distances`.

    c is the largest share of one side's walls that a field covers. d is the fields' mean distance
    from the sides that they cover, as a share of the distance from the middle to the farthest wall.
    """
    fields = _fields(maps)
    coverage = _coverage(maps, walls)
    best = coverage.max(1)
    covered = coverage >= np.minimum(best, WALL_COVERAGE)[:, None]
    nearest = np.where(covered[..., None, None], walls + 0.5, np.inf).min(1)
    cells = fields.sum((1, 2))
    distance = _divide((nearest * fields).sum((1, 2)), cells * (walls.max() + 1) / 2, cells > 0)
    return _divide(best - distance, best + distance, best + distance > 0)


def follows_a_wall(maps: Array, walls: Array) -> Array:
    """Whether a field runs along a wall, without filling the arena as a slope's does."""
    share = _fields(maps).sum((1, 2)) / np.isfinite(maps).sum((1, 2))
    return (_coverage(maps, walls).max(1) >= WALL_COVERAGE) & (share <= MAX_BORDER_AREA)


def has_one_field(maps: Array) -> Array:
    """Whether a unit has one roundish field, of at most a quarter of the cells observed."""
    from scipy import ndimage

    found = np.zeros(len(maps), bool)
    for unit, field in enumerate(_fields(maps)):
        labelled: Any = ndimage.label(field, np.ones((3, 3)))
        if labelled[1] == 1 and field.sum() <= np.isfinite(maps[unit]).sum() / 4:
            # A cell is a unit square, whose own variance is 1/12 along each axis.
            short, long = np.linalg.eigvalsh(np.cov(np.nonzero(field), bias=True)) + 1 / 12
            found[unit] = np.sqrt(long / short).round(6) <= MAX_FIELD_ELONGATION
    return found
