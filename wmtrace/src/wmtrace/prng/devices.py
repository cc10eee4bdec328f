"""What torch's generator would draw on the device that generated the text."""

from functools import cache
from typing import Protocol

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.core.errors import UntestableError


class Device(Protocol):
    seed_mask: int
    """The bits of a seed that have any effect."""

    def permutation(self, seed: int, size: int, count: int) -> Ints:
        """The first `count` entries of `randperm(size)`."""
        ...

    def first_entries(self, seed: int, size: int, count: int) -> Ints:
        """The same entries, in any order."""
        ...

    def coin_flips(self, seed: int, count: int) -> Bools:
        """`randint(0, 2, (count,))`."""
        ...

    def green(self, seeds: Unsigned, tokens: Ints, size: int, count: int) -> Bools:
        """Whether each token is in `randperm(size)[:count]` under its own seed.

        Fastest when equal seeds are adjacent. Tokens must be below `size`.
        """
        ...


@cache
def open_device(name: str, gpu_threads: int, *, approximate: bool = False) -> Device:
    """Imports Numba, so call it only to score. All but `name` concerns CUDA alone."""
    if name == "cpu":
        return open_cpu()
    if name == "cuda":
        from wmtrace.prng.cuda import CudaDevice

        return CudaDevice(gpu_threads, approximate=approximate)
    raise UntestableError(
        f"the key is for text generated on {name}, whose random numbers WMTrace cannot reproduce. "
        "Use the engine's own detector on that device."
    )


@cache
def open_cpu() -> Device:
    from wmtrace.prng.cpu import CpuDevice

    return CpuDevice()
