"""The loops of `kernel` and `landmark_kernel` as differentiable functions. For float32 on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional as F

from ehp_sn.core.arrays import Array


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


class Integrate(Function):
    """From an origin, matrices, actions and whether to rectify, to positions."""

    @staticmethod
    def forward(*arguments: Any, **unused: Any) -> Tensor:
        from ehp_research.models.tem_t import kernel

        ctx, *tensors, rectify = arguments
        origin, matrices, action = map(_array, tensors)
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
        given: Any = list(map(_array, tensors))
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


class Scan(Function):
    """From `Integrate`'s arguments, symbols, sharpnesses, thresholds and the gate's weights, to
    positions before and after correction, and whether each was stored."""

    @staticmethod
    def forward(*arguments: Any, **unused: Any) -> tuple[Tensor, ...]:
        from ehp_research.models.tem_t import landmark_kernel

        ctx, origin, matrices, action, rectify, observation, sharpness, thresholds, *gate = (
            arguments
        )
        ctx.moves = (*map(_array, (origin, matrices, action)), rectify)
        ctx.gate = gate
        weights = tuple(_array(weight).ravel() for weight in gate) or (np.zeros(0, np.float32),) * 4
        priors, positions, landmarks = np.zeros((3, *action.shape, len(origin)), np.float32)
        gains, agreement, trust = np.zeros((3, *action.shape), np.float32)
        stored = np.zeros(action.shape, bool)
        given: Any = [*ctx.moves, _array(observation), _array(sharpness), weights, thresholds]
        given += [priors, gains, positions, landmarks, agreement, trust, stored]
        landmark_kernel.scan(*given)
        ctx.found = (priors, gains, positions, trust)
        ctx.pull = (landmarks - priors) * (trust * (1 - trust))[..., None]
        ctx.agreement = torch.from_numpy(agreement)[..., None]
        return tuple(torch.from_numpy(array.copy()) for array in (priors, positions, stored))

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        from ehp_research.models.tem_t import landmark_kernel

        to_priors, to_positions = (_array(gradient).copy() for gradient in gradients[:2])
        to_origin, to_matrices = map(np.zeros_like, ctx.moves[:2])
        given: Any = [*ctx.moves, *ctx.found, to_priors, to_positions, to_origin, to_matrices]
        landmark_kernel.unscan(*given)
        to_gate: tuple[Tensor, ...] = ()
        if ctx.gate:
            with torch.enable_grad():
                gate = [weight.detach().requires_grad_() for weight in ctx.gate]
                learned = F.linear(F.linear(ctx.agreement, *gate[:2]).tanh(), *gate[2:])
            to_learned = torch.from_numpy((to_positions * ctx.pull).sum(2, keepdims=True))
            to_gate = torch.autograd.grad(learned, gate, to_learned)
        return torch.from_numpy(to_origin), torch.from_numpy(to_matrices), *[None] * 5, *to_gate
