"""The logits processor to pass to transformers' `generate`."""

import torch
from transformers import (
    LogitsProcessor,
    LogitsProcessorList,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from wmtrace.core.errors import InputError
from wmtrace.dialects.base import EngineKey, KeySpec


class WatermarkProcessor(LogitsProcessor):
    """Marks what a model samples, under one keyring key. It keeps no state between calls.

    Give `temperature`, `top_k` and `top_p` here and not to `generate`. Engines apply them before
    the mark, but `generate` would apply them after this processor.
    """

    def __init__(
        self, key: KeySpec, *, temperature: float = 1.0, top_k: int = 0, top_p: float = 1.0
    ) -> None:
        if not isinstance(key, EngineKey):
            raise InputError('the key must be of an engine dialect, such as keyring["production"].')
        self._key = key
        self._warpers = sampling_warpers(temperature, top_k, top_p)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        warped = scores
        for warper in self._warpers:
            warped = warper(input_ids, warped)
        marked = warped.detach().to("cpu", torch.float32, copy=True)
        for history, logits in zip(input_ids.long().cpu().numpy(), marked.numpy(), strict=True):
            self._key.mark(history, logits)
        return marked.to(scores.device, scores.dtype)


def sampling_warpers(temperature: float, top_k: int, top_p: float) -> LogitsProcessorList:
    if not (temperature > 0 and top_k >= 0 and 0 < top_p <= 1):
        raise InputError("temperature must be above 0, top_k at least 0, and top_p in (0, 1].")
    warpers = LogitsProcessorList()
    if temperature != 1:
        warpers.append(TemperatureLogitsWarper(float(temperature)))
    if top_k:
        warpers.append(TopKLogitsWarper(top_k))
    if top_p < 1:
        warpers.append(TopPLogitsWarper(top_p))
    return warpers
