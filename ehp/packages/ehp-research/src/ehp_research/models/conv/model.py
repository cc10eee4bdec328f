"""One 3×3 convolution, applied again and again."""

from typing import Any

from torch import Tensor, channels_last, nn, tensor
from torch.nn import functional as F

from ehp_research.adapters.grid import GridAdapter
from ehp_research.models.conv.settings import ConvSettings
from ehp_sn.binding import Binding, Pass, Prediction, Step, Tensors


class Iterating(Binding):
    """h = layer_norm(h + W relu(conv(h + x))), from h = 0, with x the embedded input.

    A step is `iterations` of these, and an update follows each step. After a step, a case gives
    way to a new one with the objective's probability `restart`, and always at the step limit. No
    weight depends on the grid's size or on the limit, so both can grow after training.
    """

    offsets: Tensor

    def __init__(self, model: ConvSettings, objective: Any, adapter: GridAdapter) -> None:
        super().__init__(model, objective, {})
        self.settings = model
        self.objective = objective
        self.adapter = adapter
        self.embedding = nn.Embedding(sum(adapter.vocabularies), model.width)
        offsets = tensor([0, *adapter.vocabularies[:-1]]).cumsum(0)
        self.register_buffer("offsets", offsets, persistent=False)
        self.local = nn.Conv2d(model.width, model.inner_width, 3, padding=1)
        self.mix = nn.Linear(model.inner_width, model.width)
        self.head = nn.Linear(model.width, adapter.outputs)

    def initial_state(self) -> Tensors:
        h = self.head.weight.new_zeros(1, *self.adapter.shape, self.settings.width)
        return {"h": h, "depth": h.new_zeros(1).long()}

    def _iterate(self, inputs: Tensors, h: Tensor, times: int) -> Tensor:
        """h is [batch, height, width, model width]."""
        x = self.embedding(self.adapter.encode(inputs) + self.offsets).sum(3)
        kernel = self.local.weight.contiguous(memory_format=channels_last)
        for _ in range(times):
            local = F.conv2d((h + x).permute(0, 3, 1, 2), kernel, self.local.bias, padding=1)
            h = F.layer_norm(h + self.mix(local.relu_().permute(0, 2, 3, 1)), h.shape[-1:])
        return h

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        h = self._iterate(inputs, state["h"], self.settings.iterations)
        after = {"h": h, "depth": state["depth"] + 1}
        restarts = step.draws[:, 0] < self.objective.restart
        finished = restarts | (after["depth"] >= self.settings.step_limit)
        return Pass(after | {"logits": self.head(h).float()}, after, finished)

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        return self.adapter.judge(outputs["logits"], targets)[0]

    def predict(self, inputs: Tensors) -> Prediction:
        times = self.settings.step_limit * self.settings.iterations
        h = self._iterate(inputs, self.initial_state()["h"], times)
        return Prediction(self.adapter.decode(self.head(h).float()))
