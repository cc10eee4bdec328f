"""The exact upper tail of a sum of independent whole numbers, each from one of a few laws.

The laws are tilted by exp(t * value) until their sum is centred on the total, so that a tail of
1e-300 is no harder than one of 0.5. The tilted sum is then read off its characteristic function.
"""

import cmath
import math

import numpy as np
from numba import njit

from wmtrace.core.arrays import Floats

# Frequencies at which the characteristic function is below exp(-36) are left out.
_ROOT_OF_NEGLIGIBLE = 6.0
# More than all rounding and truncation, so that the result is never too small.
_MARGIN = 1e-12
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
    step = 0
    while step <= reach:
        angle = math.pi * step / reach
        log_value, spread = _log_characteristic(angle, tilted, counts)
        # The root of `spread` changes by at most deviation / sqrt(2) for each radian.
        excess = math.sqrt(spread) - _ROOT_OF_NEGLIGIBLE
        if excess > 0:
            step += 1 + math.floor(excess * math.sqrt(2) / deviation * reach / math.pi)
            continue
        phase = math.pi * (step * total % (2 * reach)) / reach
        term = cmath.exp(log_value - 1j * phase) * _geometric_sum(complex(tilt, angle), reach)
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


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _log_characteristic(angle: float, laws: Floats, counts: Floats) -> tuple[complex, float]:
    """ln E[exp(i * angle * sum)], and a lower bound on minus its real part."""
    cosines, sines = np.empty(laws.shape[1]), np.empty(laws.shape[1])
    turn, power = cmath.exp(1j * angle), 1 + 0j
    for value in range(laws.shape[1]):
        cosines[value], sines[value] = power.real, power.imag
        power *= turn
    log_value, spread = 0j, 0.0
    for row in range(len(laws)):
        if counts[row]:
            real = imaginary = 0.0
            for value in range(laws.shape[1]):
                real += laws[row, value] * cosines[value]
                imaginary += laws[row, value] * sines[value]
            squared = real * real + imaginary * imaginary + 1e-300
            log_value += counts[row] * complex(math.log(squared) / 2, math.atan2(imaginary, real))
            spread += counts[row] * max(0.0, 1 - squared) / 2
    return log_value, spread


@njit(cache=True, nogil=True)
def _geometric_sum(rate: complex, terms: int) -> complex:
    """The sum over k < terms of exp(-rate * k)."""
    if rate == 0:
        return complex(terms)
    return (1 - cmath.exp(-rate * terms)) / (1 - cmath.exp(-rate))
