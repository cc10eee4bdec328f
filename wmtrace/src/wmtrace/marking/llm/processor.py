"""The logits processor to pass to transformers' `generate`."""

import inspect
from collections.abc import Callable

import torch
import transformers
from transformers import LogitNormalization, LogitsProcessor, LogitsProcessorList

from wmtrace.core.errors import InputError
from wmtrace.dialects.base import EngineKey, KeySpec
from wmtrace.prng.gpus import GPU_THREADS

Step = Callable[..., torch.Tensor]

# The sampling settings that `generate` applies after the caller's processors, in its order.
_WARPERS = (
    transformers.TemperatureLogitsWarper,
    transformers.TopHLogitsWarper,
    transformers.TopKLogitsWarper,
    transformers.TopPLogitsWarper,
    transformers.MinPLogitsWarper,
    transformers.TypicalLogitsWarper,
    transformers.EpsilonLogitsWarper,
    transformers.EtaLogitsWarper,
)


class WatermarkProcessor(LogitsProcessor):
    """Marks what a model samples, under one keyring key. It keeps no state between calls.

    The mark is applied last, as engines apply it: after the temperature, top-k, top-p and other
    sampling settings of `generate` and of the model's generation config. `temperature`, `top_k`
    and `top_p`, if given here, replace those. They also serve a sampling loop of your own.
    """

    def __init__(
        self,
        key: KeySpec,
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
    ) -> None:
        if not isinstance(key, EngineKey):
            raise InputError('the key must be of an engine dialect, such as keyring["production"].')
        check_sampling(temperature, top_k, top_p)
        self._key = _on_this_gpu(key)
        given = {
            transformers.TemperatureLogitsWarper: temperature,
            transformers.TopKLogitsWarper: top_k,
            transformers.TopPLogitsWarper: top_p,
        }
        self._replaced = tuple(kind for kind, value in given.items() if value is not None)
        self._warpers: list[Step] = []
        if temperature and temperature != 1:
            self._warpers.append(transformers.TemperatureLogitsWarper(float(temperature)))
        if top_k:
            self._warpers.append(transformers.TopKLogitsWarper(top_k))
        if top_p and top_p < 1:
            self._warpers.append(transformers.TopPLogitsWarper(top_p))

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        chain = self._calling_chain()
        if chain and any(isinstance(step, _WARPERS) for step in chain[chain.index(self) :]):
            # The list is being iterated, so what replaces this processor must be called from here.
            return self._move_after_warpers(chain)(input_ids, scores)
        warped = scores
        for warper in self._warpers:
            warped = warped if warper in chain else warper(input_ids, warped)
        marked = warped.detach().to("cpu", torch.float32, copy=True)
        for history, logits in zip(input_ids.long().cpu().numpy(), marked.numpy(), strict=True):
            self._key.mark(history, logits)
        return marked.to(scores.device, scores.dtype)

    def _calling_chain(self) -> list[Step]:
        """The list that is running this processor, or an empty one.

        `generate` builds that list for each call, puts its warpers after the caller's processors,
        and tells those nothing about them. The call stack is the only place to learn of them.
        """
        frame = inspect.currentframe()
        while frame and frame.f_code is not LogitsProcessorList.__call__.__code__:
            frame = frame.f_back
        chain = frame.f_locals["self"] if frame else []
        return chain if self in chain else []

    def _move_after_warpers(self, chain: list[Step]) -> Step:
        """Gives the step that takes this processor's place."""
        place = chain.index(self)
        later = chain[place + 1 :]
        warpers = [step for step in later if isinstance(step, _WARPERS)]
        last = [step for step in later if isinstance(step, LogitNormalization)]
        others = [step for step in later if step not in warpers + last]
        warpers = [step for step in warpers if not isinstance(step, self._replaced)] + self._warpers
        warpers.sort(key=lambda step: [isinstance(step, kind) for kind in _WARPERS].index(True))
        chain[place:] = [*others, *warpers, self, *last]
        return chain[place]


def check_sampling(temperature: float | None, top_k: int | None, top_p: float | None) -> None:
    if not (
        (temperature is None or 0 < temperature < float("inf"))
        and (top_k is None or top_k >= 0)
        and (top_p is None or 0 < top_p <= 1)
    ):
        raise InputError("temperature must be above 0, top_k at least 0, and top_p in (0, 1].")


def _on_this_gpu(key: EngineKey) -> EngineKey:
    """A CUDA key that names no GPU marks as the engine would here, or with no GPU as an A100."""
    if not (key.gpu_guesses and torch.cuda.is_available()):
        return key
    gpu = torch.cuda.get_device_properties(torch.cuda.current_device())
    threads = gpu.multi_processor_count * gpu.max_threads_per_multi_processor
    if threads not in GPU_THREADS.values():
        raise InputError(
            "the key names no gpu, and this one is not among those that detection tries, so the "
            f"mark could be missed. Set gpu = {threads} in the key."
        )
    return key.replace(gpu=threads)
