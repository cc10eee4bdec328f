"""Names for the array types that pass between layers."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Always uint64. NumPy's stubs wrongly make it signed after arithmetic with a Python int.
Unsigned = NDArray[np.integer]

MASK32 = 2**32 - 1
MASK64 = 2**64 - 1
