"""The exact upper tail of a sum of independent whole numbers, each from one of a few laws.

The laws are tilted by exp(t * value) until their sum is centred on the total, so that a tail of
1e-300 is no harder than one of 0.5. The tilted sum is then read off its characteristic function.
"""

import cmath
import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wmtrace.core.arrays import Floats, Ints

Complexes = NDArray[np.complex128]

# Frequencies at which the characteristic function is below exp(-25) are left out.
_ROOT_OF_NEGLIGIBLE = 5.0
_NEGLIGIBLE = math.exp(-(_ROOT_OF_NEGLIGIBLE**2))
# More than all rounding and truncation, so that the result is never too small.
_MARGIN = 2e-10
_STEEPEST_TILT = 40.0


@njit(cache=True, nogil=True)
def log_lattice_tail(total: int, laws: Floats, counts: Floats) -> float:
    """ln P(sum >= total), with counts[c] terms that are k with probability laws[c, k]."""
    tilted = np.empty_like(laws)
    tilt, log_mgf, mean, variance = _saddlepoint(total, laws, counts, tilted)
    deviation = math.sqrt(variance)
    # The tilted sum is within `reach` of the total, but for a chance below the margin.
    reach = int(abs(mean - total) + 9 * deviation) + 4 * laws.shape[1]
    tail = 0.0  # The sum over k < reach of exp(-tilt * k) * P(tilted sum = total + k).
    values, chances = _possible_values(tilted)
    whole_counts = counts.astype(np.int64)
    turns = np.empty((2, len(values)))
    factors = np.empty(len(laws), np.complex128)
    step = 0
    while step <= reach:
        angle = math.pi * step / reach
        _turn(angle, values, turns)
        spread = _characteristics(turns, chances, counts, factors)
        # The root of `spread` changes by at most deviation / sqrt(2) for each radian.
        excess = math.sqrt(spread) - _ROOT_OF_NEGLIGIBLE
        if excess > 0:
            step += 1 + math.floor(excess * math.sqrt(2) / deviation * reach / math.pi)
            continue
        term = _product(factors, whole_counts)
        if abs(term.real) + abs(term.imag) > _NEGLIGIBLE:
            phase = math.pi * (step * total % (2 * reach)) / reach
            term *= cmath.exp(-1j * phase) * _geometric_sum(complex(tilt, angle), reach)
            tail += term.real / (reach if 0 < step < reach else 2 * reach)
        step += 1
    return min(0.0, log_mgf - tilt * total + math.log(max(tail, 0.0) + _MARGIN))


@njit(cache=True, nogil=True)
def _saddlepoint(
    total: int, laws: Floats, counts: Floats, tilted: Floats
) -> tuple[float, float, float, float]:
    """A tilt that brings the mean near the total, then ln E[exp(tilt * sum)], mean and variance."""
    low, high = 0.0, _STEEPEST_TILT
    tilt = 0.0
    log_mgf, mean, variance = _tilt(tilt, laws, counts, tilted)
    if mean < total:
        for _ in range(60):
            if abs(mean - total) <= 0.1 * math.sqrt(variance) + 1e-6:
                break
            low, high = (tilt, high) if mean < total else (low, tilt)
            newton = tilt + (total - mean) / max(variance, 1e-300)
            tilt = newton if low < newton < high else (low + high) / 2
            log_mgf, mean, variance = _tilt(tilt, laws, counts, tilted)
    return tilt, log_mgf, mean, variance


@njit(cache=True, nogil=True)
def _tilt(tilt: float, laws: Floats, counts: Floats, tilted: Floats) -> tuple[float, float, float]:
    log_mgf = mean = variance = 0.0
    decay = math.exp(-tilt)
    for row in range(len(laws)):
        top = laws.shape[1] - 1
        while laws[row, top] == 0:
            tilted[row, top] = 0.0
            top -= 1
        weight, mass, first, second = 1.0, 0.0, 0.0, 0.0
        for below in range(top + 1):  # From the top down, so that no weight can overflow.
            tilted[row, top - below] = chance = laws[row, top - below] * weight
            mass += chance
            first += chance * below
            second += chance * below * below
            weight *= decay
        for value in range(top + 1):
            tilted[row, value] /= mass
        log_mgf += counts[row] * (tilt * top + math.log(mass))
        mean += counts[row] * (top - first / mass)
        variance += counts[row] * max(0.0, second / mass - (first / mass) ** 2)
    return log_mgf, mean, variance


@njit(cache=True, nogil=True)
def _possible_values(laws: Floats) -> tuple[Ints, Floats]:
    """The values that some law allows, and their chances. A green list's laws allow few."""
    values = np.flatnonzero(laws.sum(axis=0))
    return values, np.ascontiguousarray(laws[:, values])


@njit(inline="always")
def _turn(angle: float, values: Ints, turns: Floats) -> None:
    """Fill `turns` (2, values) with the cosine and sine of `angle` times each rising value."""
    turn = complex(math.cos(angle), math.sin(angle))
    four_turns = turn * turn * (turn * turn)
    power = 1 + 0j
    reached = 0
    for column, value in enumerate(values):
        while reached < value:
            is_far = value - reached >= 4
            power *= four_turns if is_far else turn
            reached += 4 if is_far else 1
        turns[0, column] = power.real
        turns[1, column] = power.imag


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _characteristics(turns: Floats, chances: Floats, counts: Floats, factors: Complexes) -> float:
    """Put each law's E[exp(i * angle * value)] in `factors`.

    Returns a lower bound on -ln |E[exp(i * angle * sum)]|.
    """
    spread = 0.0
    for row in range(len(chances)):
        real = imaginary = 0.0
        for column in range(chances.shape[1]):
            real += chances[row, column] * turns[0, column]
            imaginary += chances[row, column] * turns[1, column]
        factors[row] = complex(real, imaginary)
        spread += counts[row] * max(0.0, 1 - real * real - imaginary * imaginary) / 2
    return spread


@njit(inline="always")
def _product(factors: Complexes, exponents: Ints) -> complex:
    """Of each factor to its power, by squaring them all together."""
    product = 1 + 0j
    for bit in range(math.frexp(exponents.max())[1] - 1, -1, -1):
        product *= product
        for row in range(len(factors)):
            if exponents[row] >> bit & 1:
                product *= factors[row]
    return product


@njit(cache=True, nogil=True)
def _geometric_sum(rate: complex, terms: int) -> complex:
    """The sum over k < terms of exp(-rate * k)."""
    if rate == 0:
        return complex(terms)
    return (1 - cmath.exp(-rate * terms)) / (1 - cmath.exp(-rate))
