"""SynthID's tournament, as the change that it makes to a distribution."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(cache=True, nogil=True, fastmath=True)
def play_tournament(
    probabilities: NDArray[np.float32], g_values: NDArray[np.uint8], match_size: int
) -> None:
    """In each layer, p becomes the chance of winning a match between `match_size` draws.

    Between two, that is p * (1 + g - E[g]).
    """
    for layer in g_values:
        winning = total = np.float32(0)
        for i in range(len(probabilities)):
            total += probabilities[i]
            winning += probabilities[i] * np.float32(layer[i])
        # Dividing by the total stops rounding errors from compounding over the layers.
        scale = np.float32(1) / total
        miss = max(np.float32(1) - winning * scale, np.float32(0))
        losing, gain = np.float32(1), np.float32(0)
        for _ in range(match_size - 1):
            gain += losing
            losing *= miss
        for i in range(len(probabilities)):
            value = probabilities[i] * (np.float32(layer[i]) * gain + losing) * scale
            # Subnormal floats are slow, and no such token will ever be drawn.
            probabilities[i] = value if value > np.float32(1e-30) else np.float32(0)
