"""`HebbianMemory` with its step-by-step recall handed to a compiled loop. For float32 on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from ehp_research.models.tem import kernel
from ehp_research.models.tem.memory import HebbianMemory


class _Recall(Function):
    """Adds the gradients of earlier writes into a shared buffer, instead of returning them."""

    @staticmethod
    def forward(*arguments: Any, **unused: Any) -> Tensor:
        ctx, query, _token, memory, ctx.gradients, iterations = arguments
        trail = np.empty((2, len(query), iterations + 1, query.shape[1]), np.float32)
        ctx.arguments = (*memory, *trail)
        kernel.settle(query.detach().contiguous().numpy(), *ctx.arguments)
        return torch.from_numpy(trail[0, :, -1].copy())

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        gradient = gradients[0].clone(memory_format=torch.contiguous_format)
        kernel.unsettle(gradient.numpy(), *ctx.arguments, *ctx.gradients)
        return gradient, torch.empty(0), None, None, None


class _Write(Function):
    """Collects from that buffer. Every later recall depends on the empty token returned here, so
    autograd finishes them all first."""

    @staticmethod
    def forward(*arguments: Any, **unused: Any) -> Tensor:
        ctx, _sum, _difference, _token, ctx.gradients = arguments
        return torch.empty(0)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        collected = torch.from_numpy(ctx.gradients.copy())
        ctx.gradients[:] = 0
        return *collected, torch.empty(0), None


class CpuHebbianMemory(HebbianMemory):
    def reserve(self, batch: int, steps: int, units: int) -> None:
        self.patterns = np.empty((2, batch, steps, units), np.float32)
        self.gradients = np.zeros_like(self.patterns)
        self.token = torch.empty(0)
        self.dense = (
            torch.empty(0, 0, 0) if self.start is None else self.start.contiguous()
        ).numpy()
        self.bounds = np.array([0, *(self.ends or [units])])
        self.final_weights = (self.rate * self.retention ** np.arange(steps)[::-1]).astype(
            np.float32
        )

    def write(self, place: Tensor, recalled: Tensor) -> None:
        super().write(place, recalled)
        step = len(self.sums) - 1
        pair = (self.sums[-1], self.differences[-1])
        self.patterns[:, :, step] = [pattern.detach().numpy() for pattern in pair]
        self.token = _Write.apply(*pair, self.token, self.gradients[:, :, step])

    def recall(self, query: Tensor) -> Tensor:
        writes = len(self.sums)
        weights = self.final_weights[len(self.final_weights) - writes :]
        memory = (
            *self.patterns,
            weights,
            self.dense,
            np.float32(self.retention**writes),
            self.bounds,
        )
        return _Recall.apply(query, self.token, memory, self.gradients, self.iterations)
