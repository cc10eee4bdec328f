"""What an experiment's `binding.py` implements. Every tensor's first axis is the batch."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Step:
    """One update. `progress` runs from 0 to 1. `draws` [batch, 4] is uniform noise, which is the
    same however many processes share the batch."""

    index: int
    progress: float
    draws: Tensor


@dataclass(frozen=True)
class Pass:
    """A batch slot keeps its case and its detached `state` until `finished`; None finishes all."""

    outputs: Tensors
    state: Tensors = field(default_factory=dict)
    finished: Tensor | None = None


@dataclass(frozen=True)
class Prediction:
    """The task scores `answer` and each of `variants`. `statistics` are averaged over cases.
    `traces` are kept for the first few cases, for analyses and figures."""

    answer: Tensors
    variants: dict[str, Tensors] = field(default_factory=dict)
    statistics: Tensors = field(default_factory=dict)
    traces: Tensors = field(default_factory=dict)


class Population(nn.Module):
    """Units that an evaluation can lesion by the name of this attribute, such as `structure`.

    Pass their activity [..., units] through it, before anything else reads them.
    """

    alive: Tensor

    def __init__(self, units: int) -> None:
        super().__init__()
        self.register_buffer("alive", torch.ones(units), persistent=False)
        self.lesioned = False

    def forward(self, activity: Tensor) -> Tensor:
        return activity * self.alive.to(activity.dtype) if self.lesioned else activity


class Activation(NamedTuple):
    """`axes` names each axis of `values` after the batch."""

    axes: tuple[str, ...]
    values: Tensor


class Binding(nn.Module):
    """Joins a model to a task. Only `loss` is ever given a target or a privileged channel."""

    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        """Takes the model settings, the objective settings and the corpus attributes."""
        super().__init__()

    def initial_state(self) -> Tensors:
        """The state of a slot that begins a new case, as a batch of one."""
        return {}

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        raise NotImplementedError("A binding must define forward.")

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        """One loss for each slot: [batch]."""
        raise NotImplementedError("A binding must define loss.")

    def predict(self, inputs: Tensors) -> Prediction:
        raise NotImplementedError("A binding must define predict.")

    def activations(self, inputs: Tensors) -> dict[str, Activation]:
        """What `ehp_sn.activations` exports. By default, the traces with numbered axes."""
        return {
            name: Activation(tuple(f"{name}_{axis}" for axis in range(1, trace.ndim)), trace)
            for name, trace in self.predict(inputs).traces.items()
        }
