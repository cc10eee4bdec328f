"""The loops of `kernel` as differentiable functions. For float32 on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function


class Integrate(Function):
    """From an origin, matrices, actions and whether to rectify, to positions."""

    @staticmethod
    def forward(*arguments: Any, **unused: Any) -> Tensor:
        from ehp_research.models.tem_t import kernel

        ctx, *tensors, rectify = arguments
        origin, matrices, action = (tensor.detach().contiguous().numpy() for tensor in tensors)
        positions = np.empty((*action.shape, len(origin)), np.float32)
        gains = np.empty(action.shape, np.float32)
        ctx.arguments = (origin, matrices, action, rectify, positions, gains)
        kernel.integrate(*ctx.arguments)
        return torch.from_numpy(positions.copy())

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        from ehp_research.models.tem_t import kernel

        to_origin, to_matrices = map(np.zeros_like, ctx.arguments[:2])
        gradient = gradients[0].clone(memory_format=torch.contiguous_format).numpy()
        arguments: Any = [*ctx.arguments, gradient, to_origin, to_matrices]
        kernel.differentiate(*arguments)
        return torch.from_numpy(to_origin), torch.from_numpy(to_matrices), None, None


class Recall(Function):
    """From keys, each step's sharpness, symbols, counted steps and a floor, to each walk's loss."""

    @staticmethod
    def forward(*arguments: Any, **unused: Any) -> Tensor:
        from ehp_research.models.tem_t import kernel

        ctx, *tensors, floor = arguments
        given: Any = [tensor.detach().contiguous().numpy() for tensor in tensors]
        keys = given[0]
        losses = np.zeros(len(keys), np.float32)
        ctx.gradients = np.zeros_like(keys), np.zeros(keys.shape[:2], np.float32)
        given += [floor, losses, *ctx.gradients]
        kernel.recall(*given)
        return torch.from_numpy(losses)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        to_keys, to_sharpness = map(torch.from_numpy, ctx.gradients)
        to_losses = gradients[0]
        return to_keys * to_losses[:, None, None], to_losses @ to_sharpness, None, None, None
