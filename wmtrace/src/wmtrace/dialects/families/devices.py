"""Dialects that draw from torch's generator, whose numbers depend on where the model ran."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PrivateAttr

from wmtrace.core.errors import KeyringError
from wmtrace.dialects.base import EngineKey, GpuGuess
from wmtrace.prng.devices import Device, open_device
from wmtrace.prng.gpus import GPU_THREADS, THREADS_PER_BLOCK, distinct_gpus, gpu_threads, known_gpu

_GPU_REMEDY = (
    f"must be one of {', '.join(GPU_THREADS)}, or else the GPU's thread count: "
    "multi_processor_count * max_threads_per_multi_processor in torch.cuda.get_device_properties()"
)
# A smaller number is more likely a device index, a count of multiprocessors or "4090".
_LEAST_THREADS = 1024


def _device_name(value: str) -> str:
    kind, colon, index = value.strip().lower().partition(":")
    if kind not in ("cpu", "cuda", "mps", "xpu") or (colon and not index.isdecimal()):
        raise ValueError('must be the device that generated the text, such as "cpu" or "cuda"')
    return kind


def _gpu(value: object) -> str | int:
    name = str(value).strip()
    if model := known_gpu(name):
        return model
    threads = int(name) if name.isdecimal() and len(name) < 9 else 0
    if threads < _LEAST_THREADS or threads % THREADS_PER_BLOCK:
        raise ValueError(_GPU_REMEDY)
    return threads


DeviceName = Annotated[str, AfterValidator(_device_name)]
Gpu = Annotated[str | int, BeforeValidator(_gpu)]


class AnyDeviceKey(EngineKey):
    """The engine takes a device, so one may be pasted, but draws alike on all of them."""

    device: DeviceName | None = None
    gpu: Gpu | None = None


class TorchKey(EngineKey):
    device: DeviceName
    gpu: Gpu | None = None
    _approximate: bool = PrivateAttr(default=False)

    @classmethod
    def spell_out(cls, fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        fields = super().spell_out(fields, folder)
        if fields.get("gpu") is not None:
            device = fields.setdefault("device", "cuda")
            if not str(device).strip().lower().startswith("cuda"):
                raise KeyringError("field 'gpu' needs device = \"cuda\". Change one or the other.")
        return fields

    @property
    @abstractmethod
    def largest_draw(self) -> int:
        """The size of the largest random array. It decides which GPUs draw alike."""

    @cached_property
    def generator(self) -> Device:
        """With no `gpu`, that of the first guess."""
        threads = gpu_threads(self.gpu or next(iter(GPU_THREADS)))
        return open_device(self.device, threads, approximate=self._approximate)

    @cached_property
    def gpu_guesses(self) -> tuple[GpuGuess, ...]:
        if self.device != "cuda" or self.gpu:
            return ()
        groups = distinct_gpus(self.largest_draw)
        return tuple(map(self._guess, groups)) if len(groups) > 1 else ()

    def _guess(self, models: tuple[str, ...]) -> GpuGuess:
        approximate_key = self.replace(gpu=models[0])
        approximate_key._approximate = True
        return GpuGuess(models, self.replace(gpu=models[0]), approximate_key)
