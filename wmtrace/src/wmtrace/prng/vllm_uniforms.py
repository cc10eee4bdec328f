"""vLLM's uniform for a token after a context: Philox over the context, and then over the token."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wmtrace.core.arrays import MASK32, Unsigned
from wmtrace.prng.hashes import philox

_CONTEXT_DOMAIN = np.uint64(0x574D4358)
_TOKEN_DOMAIN = np.uint64(0x574D544B)
_LOW = np.uint64(MASK32)

_philox = njit(inline="always")(philox)


@njit(cache=True, nogil=True)
def vllm_uniforms(
    key: np.uint64, context: Unsigned, width: int, tokens: Unsigned
) -> NDArray[np.float32]:
    """`context` is (width padded to a multiple of 4, tokens), so that loops run along its rows."""
    key_low, key_high = key & _LOW, key >> np.uint64(32)
    a = np.full(len(tokens), _CONTEXT_DOMAIN)
    b = np.full(len(tokens), np.uint64(width))
    c, d = np.zeros_like(a), np.zeros_like(a)
    for offset in range(0, len(context), 4):
        first, second, third, fourth = (
            context[offset],
            context[offset + 1],
            context[offset + 2],
            context[offset + 3],
        )
        for i in range(len(tokens)):
            # The masks tell LLVM that 32-bit multiplications will do, which it can vectorise.
            counter = (
                (a[i] ^ first[i]) & _LOW,
                (b[i] ^ second[i]) & _LOW,
                (c[i] ^ third[i]) & _LOW,
                (d[i] ^ fourth[i]) & _LOW,
            )
            a[i], b[i], c[i], d[i] = _philox(counter, key_low ^ np.uint64(offset), key_high)
    uniforms = np.empty(len(tokens), np.float32)
    for i in range(len(tokens)):
        counter = (tokens[i] >> np.uint64(2)) & _LOW, a[i] & _LOW, b[i] & _LOW, c[i] & _LOW
        words = _philox(counter, (key_low ^ d[i]) & _LOW, key_high ^ _TOKEN_DOMAIN)
        even, odd = words[2:] if tokens[i] & np.uint64(2) else words[:2]
        word = odd if tokens[i] & np.uint64(1) else even
        uniforms[i] = (np.int32(word >> np.uint64(8)) + 1) / (2**24 + 1)
    return uniforms
