"""HRM-rl: the answer stays supervised, and halting is learned from rewards."""

from typing import Any

import torch
from torch import Tensor, nn

from ehp_research.adapters.grid import GridAdapter
from ehp_research.models.hrm.settings import HrmSettings
from ehp_research.models.hrm.supervised_halting import Deliberation
from ehp_sn.binding import Pass, Prediction, Step, Tensors


def _estimator(width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width + 1, 64), nn.SiLU(), nn.Linear(64, outputs))


class ReinforcedHalting(Deliberation):
    """One-step temporal differences with discount 1. With r = +1 if right and -1 if wrong, and c
    the objective's `step_cost`:

        Q_halt(s_t)         -> r_t
        Q_continue(s_{t-1}) -> max(Q_halt(s_t), Q_continue(s_t)) - c     (Q_halt alone at the limit)
        V(s_t) -> r_t if the case ended there;  V(s_{t-1}) -> V(s_t) - c

    The controller halts when Q_halt > Q_continue, but never in the first `halting_warmup` of
    training. The critic V is separate and does not shape the core. The score is taken at the halt.
    """

    def __init__(self, model: HrmSettings, objective: Any, adapter: GridAdapter) -> None:
        super().__init__(model, objective, adapter)
        self.q_values = _estimator(model.width, 2)
        self.critic = _estimator(model.width, 1)

    def initial_state(self) -> Tensors:
        return super().initial_state() | {"summary": torch.zeros_like(self.head.weight[:1])}

    def may_halt(self, step: Step) -> bool:
        return step.progress >= self.objective.halting_warmup

    def appraise(self, summary: Tensor, depth: Tensor) -> Tensors:
        situation = torch.cat([summary, depth[:, None] / self.limit], 1)
        confidence, gain = self.q_values(situation).float().unbind(1)
        q_halt = confidence.tanh()
        # Measured from Q_halt, so that the choice does not hang on two nearly equal estimates.
        q_continue = (
            q_halt.detach() + gain.sigmoid() * (1 - q_halt.detach()) - self.objective.step_cost
        )
        value = self.critic(situation.detach())[:, 0].float()
        return {
            "q_halt": q_halt,
            "q_continue": q_continue,
            "value": value,
            "halts": q_halt > q_continue,
        }

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        made = super().forward(inputs, state, step)
        before = self.appraise(state["summary"], state["depth"])
        outputs = made.outputs | {f"earlier_{name}": value for name, value in before.items()}
        return Pass(outputs, made.state | {"summary": outputs["summary"]}, made.finished)

    def halting_loss(self, outputs: Tensors, right: Tensor) -> Tensor:
        reward = 2 * right.float() - 1
        depth = outputs["depth"]
        cost = self.objective.step_cost
        q_halt = outputs["q_halt"]
        value = outputs["value"]
        best = q_halt.maximum(outputs["q_continue"]).where(depth < self.limit, q_halt).detach()
        earlier = (outputs["earlier_q_continue"] - (best - cost)).square()
        earlier = earlier + (outputs["earlier_value"] - (value.detach() - cost)).square()
        ending = (value - reward).square() * outputs["ended"]
        return (q_halt - reward).square() + ending + earlier * (depth > 1)

    def predict(self, inputs: Tensors) -> Prediction:
        last, halted, steps, traces = self.deliberate(inputs)
        return Prediction(halted, {"full_depth": last}, {"halt_step": steps}, traces)
