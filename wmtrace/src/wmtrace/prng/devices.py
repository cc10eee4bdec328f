"""What torch's generator would draw on the device that generated the text."""

from functools import lru_cache
from typing import Protocol

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.core.errors import UntestableError


class Device(Protocol):
    seed_mask: int
    """The bits of a seed that have any effect."""

    def permutation(self, seed: int, size: int, count: int) -> Ints:
        """The first `count` entries of `randperm(size)`."""
        ...

    def coin_flips(self, seed: int, count: int) -> Bools:
        """`randint(0, 2, (count,))`."""
        ...

    def green(self, seeds: Unsigned, tokens: Ints, size: int, count: int) -> Bools:
        """Whether each token is in `randperm(size)[:count]` under its own seed.

        Fastest when equal seeds are adjacent. Tokens must be below `size`.
        """
        ...


@lru_cache(maxsize=8)
def open_device(name: str) -> Device:
    """Imports Numba or torch, so call it only to score."""
    if name == "cpu":
        from wmtrace.prng.cpu import CpuDevice

        return CpuDevice()
    try:
        from wmtrace.prng.torch_device import TorchDevice

        return TorchDevice(name)
    except (ImportError, RuntimeError, AssertionError):
        raise UntestableError(
            f"the key is for text generated on {name}, whose random numbers differ from a CPU's, "
            f"and PyTorch with {name} is not available here. Run WMTrace with PyTorch on a "
            "machine with that device."
        ) from None
