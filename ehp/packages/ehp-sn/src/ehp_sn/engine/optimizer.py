"""Moving the weights: AdamW or Muon under one schedule, and a moving average of the result."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from ehp_sn.binding import Tensors
from ehp_sn.workspace.experiment import Training

MOMENTUM = 0.95
# A thinner matrix is a read-out or a depthwise filter, which gains nothing from Muon.
MIN_MUON_SIDE = 16
# The size of AdamW's usual update, so that both optimisers can share a learning rate.
ADAM_UPDATE_RMS = 0.2


def learning_rate(training: Training, index: int) -> float:
    warm = (index + 1) / max(training.warmup_steps, 1)
    left = (training.max_steps - index) / max(training.decay_fraction * training.max_steps, 1)
    return training.learning_rate * min(1.0, warm, left)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors with singular values near 1, by Jordan et al.'s (2024) iteration.

    torch.optim.Muon takes no convolutions, and works in bfloat16, which most CPUs emulate.
    """
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def _hidden_matrices(model: nn.Module) -> dict[str, Tensor]:
    return {
        name: layer.weight
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d)
        and layer.weight.requires_grad
        and min(layer.weight.flatten(1).shape) >= MIN_MUON_SIDE
    }


class _AdamW:
    """PyTorch's AdamW function. Its class would import the compiler, which takes two seconds."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        # Checkpoints number the weights in this order. Only the first kind decays.
        self._weights = sorted(weights, key=lambda weight: weight.ndim <= 1)
        self.moments: dict[int, Tensors] = {}

    def moments_of(self, index: int) -> Tensors:
        if index not in self.moments:
            weight = self._weights[index]
            self.moments[index] = {
                "step": torch.zeros((), device=weight.device),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        return self.moments[index]

    def step(self, rate: float, weight_decay: float) -> None:
        for decays in (True, False):
            moving = [
                (weight, weight.grad, self.moments_of(index))
                for index, weight in enumerate(self._weights)
                if weight.grad is not None and (weight.ndim > 1) == decays
            ]
            adamw(
                [weight for weight, _, _ in moving],
                [gradient for _, gradient, _ in moving],
                [moments["exp_avg"] for *_, moments in moving],
                [moments["exp_avg_sq"] for *_, moments in moving],
                max_exp_avg_sqs=[],
                state_steps=[moments["step"] for *_, moments in moving],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.95,
                lr=rate,
                weight_decay=weight_decay if decays else 0.0,
                eps=1e-8,
                maximize=False,
            )


class Optimizer:
    def __init__(self, model: nn.Module, training: Training) -> None:
        self.training = training
        self.weights = dict(model.named_parameters())
        self.matrices = _hidden_matrices(model) if training.optimizer == "muon" else {}
        self.momenta = {name: torch.zeros_like(matrix) for name, matrix in self.matrices.items()}
        taken = set(map(id, self.matrices.values()))
        rest = [weight for weight in self.weights.values() if id(weight) not in taken]
        self.adam = _AdamW(rest)
        averaged = self.weights.items() if training.average_decay else ()
        self.average = {name: weight.detach().clone() for name, weight in averaged}

    @torch.no_grad()
    def step(self, index: int) -> None:
        training = self.training
        rate = learning_rate(training, index)
        nn.utils.clip_grad_norm_(self.weights.values(), training.gradient_clip, foreach=True)
        self.adam.step(rate, training.weight_decay)
        for name, matrix in self.matrices.items():
            if matrix.grad is not None:
                momentum = self.momenta[name].lerp_(matrix.grad, 1 - MOMENTUM)
                direction = orthogonalised(matrix.grad.lerp(momentum, MOMENTUM).flatten(1))
                size = rate * ADAM_UPDATE_RMS * max(direction.shape) ** 0.5
                matrix.mul_(1 - rate * training.weight_decay)
                matrix.sub_(direction.reshape(matrix.shape), alpha=size)
        # Corrected as Adam's moments are, so that the untrained weights are not in the average.
        share = (1 - training.average_decay) / (1 - training.average_decay ** (index + 1))
        for name, average in self.average.items():
            average.lerp_(self.weights[name], share)

    @torch.no_grad()
    def swap_average(self) -> None:
        for name, average in self.average.items():
            current = self.weights[name].clone()
            self.weights[name].copy_(average)
            average.copy_(current)

    @contextmanager
    def averaged(self) -> Generator[None]:
        """Meanwhile the model holds the averaged weights, if there are any."""
        self.swap_average()
        try:
            yield
        finally:
            self.swap_average()

    def state(self) -> dict[str, Tensors]:
        moments = {f"moments{i}": named for i, named in self.adam.moments.items()}
        return moments | {"muon": self.momenta, "average": self.average}

    def restore(self, groups: dict[str, Tensors]) -> None:
        for key, named in groups.items():
            if key.startswith("moments"):
                for name, tensor in self.adam.moments_of(int(key.removeprefix("moments"))).items():
                    tensor.copy_(named[name])
        for key, own in (("muon", self.momenta), ("average", self.average)):
            for name, tensor in own.items():
                tensor.copy_(groups[key][name])
