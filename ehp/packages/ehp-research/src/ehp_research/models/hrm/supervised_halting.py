"""Deep supervision: one update for each deliberation step, with the state carried detached."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ehp_research.adapters.grid import GridAdapter
from ehp_research.models.hrm.model import Hrm
from ehp_research.models.slots.network import Recursion
from ehp_research.models.slots.settings import RecursionSettings
from ehp_sn.binding import Activation, Binding, Pass, Prediction, Step, Tensors


class Deliberation(Binding):
    """HRM, or another `network`, on a grid task. A subclass says how halting is learned and used.

    The objective's settings: with probability `exploration`, a step must reach a random depth
    before it may halt. Over the first `depth_ramp` of training the step limit grows from 2, so
    that a model that solves nothing yet still meets many cases. `halting_weight` scales its loss.
    """

    network: Callable[..., Recursion] = Hrm

    def __init__(self, model: RecursionSettings, objective: Any, adapter: GridAdapter) -> None:
        super().__init__(model, objective, {})
        self.objective = objective
        self.adapter = adapter
        self.limit = model.step_limit
        self.core = self.network(model, adapter.vocabularies, adapter.shape)
        self.latents = list(self.core.initial_state())
        self.head = nn.Linear(model.width, adapter.outputs)

    def appraise(self, summary: Tensor, depth: Tensor) -> Tensors:
        """The halting head's outputs, which include the boolean `halts`."""
        raise NotImplementedError

    def halting_loss(self, outputs: Tensors, right: Tensor) -> Tensor:
        raise NotImplementedError

    def may_halt(self, step: Step) -> bool:
        return True

    def initial_state(self) -> Tensors:
        return self.core.initial_state() | {"depth": self.head.weight.new_zeros(1).long()}

    def _think(self, tokens: Tensor, state: Tensors) -> tuple[Tensors, Tensors]:
        features, summary, latents = self.core(tokens, {name: state[name] for name in self.latents})
        depth = state["depth"] + 1
        outputs = {"logits": self.head(features).float(), "summary": summary, "depth": depth}
        return outputs | self.appraise(summary, depth), latents | {"depth": depth}

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        outputs, state = self._think(self.adapter.encode(inputs), state)
        ramp = self.objective.depth_ramp
        depth = state["depth"]
        grown = min(step.progress / ramp, 1) if ramp else 1
        limit = min(round(2 + grown * (self.limit - 2)), self.limit)
        exploring = step.draws[:, 0] < self.objective.exploration
        held = exploring & (depth < 1 + step.draws[:, 1] * (self.limit - 1))
        halting = outputs["halts"] & ~held & self.may_halt(step)
        finished = halting | (depth >= limit)
        return Pass(outputs | {"ended": finished}, state, finished)

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        answer_loss, right = self.adapter.judge(outputs["logits"], targets)
        return answer_loss + self.objective.halting_weight * self.halting_loss(outputs, right)

    def _begin(self, inputs: Tensors) -> tuple[Tensor, Tensors]:
        tokens = self.adapter.encode(inputs)
        state = {k: v.expand(len(tokens), *v.shape[1:]) for k, v in self.initial_state().items()}
        return tokens, state

    def activations(self, inputs: Tensors) -> dict[str, Activation]:
        tokens, state = self._begin(inputs)
        states = [state := self._think(tokens, state)[1] for _ in range(self.limit)]
        axes = ("step", "row", "column", "unit")
        return {
            name: Activation(axes, torch.stack([self.core.cells(s[name]) for s in states], 1))
            for name in self.latents
        }

    def deliberate(self, inputs: Tensors) -> tuple[Tensors, Tensors, Tensor, Tensors]:
        """Run every step. Returns the last answer, the answer where the model first chose to
        halt, the number of steps it had then taken, and traces [batch, steps, ...]."""
        tokens, state = self._begin(inputs)
        steps: list[Tensors] = []
        for _ in range(self.limit):
            outputs, after = self._think(tokens, state)
            for name in self.latents:
                outputs[f"{name}_norm"] = after[name].norm(dim=2).mean(1)
                outputs[f"{name}_change"] = (after[name] - state[name]).norm(dim=2).mean(1)
            steps.append(outputs | self.adapter.decode(outputs["logits"]))
            state = after
        traces = {name: torch.stack([step[name] for step in steps], 1) for name in steps[0]}
        logits = traces.pop("logits")
        chosen = (traces["halts"] | (traces["depth"] == self.limit)).byte().argmax(1)
        halted = self.adapter.decode(logits[torch.arange(len(tokens)), chosen])
        return self.adapter.decode(logits[:, -1]), halted, chosen + 1, traces


class SupervisedHalting(Deliberation):
    """One logit learns whether the current answer is right. The score is taken at full depth."""

    def __init__(self, model: RecursionSettings, objective: Any, adapter: GridAdapter) -> None:
        super().__init__(model, objective, adapter)
        self.halt = nn.Linear(model.width, 1)
        nn.init.zeros_(self.halt.weight)
        nn.init.constant_(self.halt.bias, -5)

    def appraise(self, summary: Tensor, depth: Tensor) -> Tensors:
        logit = self.halt(summary)[:, 0].float()
        return {"halt_logit": logit, "halt_probability": logit.sigmoid(), "halts": logit > 0}

    def halting_loss(self, outputs: Tensors, right: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(
            outputs["halt_logit"], right.float(), reduction="none"
        )

    def predict(self, inputs: Tensors) -> Prediction:
        last, halted, steps, traces = self.deliberate(inputs)
        return Prediction(last, {"halted": halted}, {"halt_step": steps}, traces)
