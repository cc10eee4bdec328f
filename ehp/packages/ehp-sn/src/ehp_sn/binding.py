"""What an experiment's `binding.py` implements. Every tensor's first axis is the batch."""

from dataclasses import dataclass, field
from typing import Any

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
