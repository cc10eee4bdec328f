"""Families that steer the model's own sampling, and leave its distribution unbiased."""

from abc import abstractmethod

import numpy as np

from wmtrace.core.arrays import Ints
from wmtrace.dialects.base import EngineKey, Logits


class SamplingKey(EngineKey):
    @property
    def skips_repeated_contexts(self) -> bool:
        """A second use of one context's random numbers would repeat the first choice, and loop."""
        return True

    def mark_after_context(self, history: Ints, logits: Logits) -> None:
        if self.skips_repeated_contexts and context_has_occurred(history, self.context_length):
            return
        candidates = (logits > np.finfo(np.float32).min).nonzero()[0]
        self.steer(history, candidates, logits)

    @abstractmethod
    def steer(self, history: Ints, candidates: Ints, logits: Logits) -> None:
        """Reweigh the `candidates`, which are the tokens that sampling could still choose."""


def context_has_occurred(history: Ints, length: int) -> bool:
    ends = (history[length - 1 : -1] == history[-1]).nonzero()[0] + length - 1
    for back in range(1, length):
        ends = ends[history[ends - back] == history[-1 - back]]
    return len(ends) > 0
