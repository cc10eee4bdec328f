"""Models of GPU. torch's draws depend on one fact about a model: how many threads it runs."""

import re
from functools import lru_cache

THREADS_PER_BLOCK = 256

# Multiprocessors times threads in each. Of models that draw alike, reports name the first.
GPU_THREADS = {
    "A100": 108 * 2048,
    "H100": 132 * 2048,
    "T4": 40 * 1024,
    "L4": 58 * 1536,
    "A10G": 80 * 1536,
    "L40S": 142 * 1536,
    "RTX 4090": 128 * 1536,
    "RTX 3090": 82 * 1536,
    "A6000": 84 * 1536,
    "V100": 80 * 2048,
    "H100 PCIe": 114 * 2048,
    "H200": 132 * 2048,
    "B200": 148 * 2048,
    "RTX 5090": 170 * 1536,
    "L40": 142 * 1536,
    "A40": 84 * 1536,
    "A10": 72 * 1536,
    "A4000": 48 * 1536,
    "P100": 56 * 2048,
}

# What nvidia-smi prints around a model's name, none of which changes its threads.
_PACKAGING = re.compile(r"NVIDIA|TESLA|GEFORCE|RTX|SXM\d?|\d+GB|HBM\d\w?|NVL")


def known_gpu(name: str) -> str | None:
    """The listed model that `name` means, such as A100 for "NVIDIA A100-SXM4-80GB"."""
    essence = _essence(name)
    return _MODELS.get(essence) or _MODELS.get(essence.replace("PCIE", ""))


def _essence(name: str) -> str:
    words = re.findall(r"[A-Z0-9]+", name.upper().replace("RTX", "RTX "))
    return "".join(word for word in words if not _PACKAGING.fullmatch(word))


_MODELS = {_essence(model): model for model in GPU_THREADS}


def gpu_threads(gpu: str | int) -> int:
    """Of a listed model, or a thread count."""
    return gpu if isinstance(gpu, int) else GPU_THREADS[gpu]


def launched_threads(capacity: int, size: int) -> int:
    """The threads that fill an array. GPUs that launch equally many give it the same draws."""
    return min(capacity, size + -size % THREADS_PER_BLOCK)


@lru_cache(maxsize=64)
def distinct_gpus(size: int) -> tuple[tuple[str, ...], ...]:
    """The listed models, in groups that give an array of this size the same draws."""
    groups: dict[int, list[str]] = {}
    for model, capacity in GPU_THREADS.items():
        groups.setdefault(launched_threads(capacity, size), []).append(model)
    return tuple(map(tuple, groups.values()))
