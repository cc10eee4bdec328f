"""A quick bound that spares most unmarked texts the search for passages."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wmtrace.core.arrays import Bools, Floats


@njit(cache=True, nogil=True, fastmath=True)
def reaches_log_ratio(
    points: NDArray[np.uint8],
    classes: NDArray[np.uint8],
    usable: Bools,
    coefficients: Floats,
    block: int,
    fewest_blocks: int,
    bound: float,
) -> bool:
    """Whether any run of `fewest_blocks` or more has a log-likelihood ratio above `bound`.

    `coefficients` is (1 + classes, tilts): what a point adds, and then what each class does.
    """
    blocks = -(-len(points) // block)
    tilts = coefficients.shape[1]
    walk = np.zeros((blocks + 1, tilts))
    lowest = np.zeros(tilts)
    for index in range(blocks):
        total = 0
        for place in range(index * block, min(len(points), (index + 1) * block)):
            if usable[place]:
                total += points[place]
                row = 1 + classes[place]
                for tilt in range(tilts):
                    walk[index + 1, tilt] += coefficients[row, tilt]
        for tilt in range(tilts):
            walk[index + 1, tilt] += walk[index, tilt] + total * coefficients[0, tilt]
        if index + 1 >= fewest_blocks:
            is_reached = False
            for tilt in range(tilts):
                lowest[tilt] = min(lowest[tilt], walk[index + 1 - fewest_blocks, tilt])
                is_reached |= walk[index + 1, tilt] - lowest[tilt] > bound
            if is_reached:
                return True
    return False
