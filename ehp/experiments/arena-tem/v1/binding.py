"""Arena and TEM: a walk is cut into rollouts, and state and memories carry over detached."""

import math
from typing import Any

import torch
from torch import Tensor

from ehp_research.models.recall import BLIND, pathway_loss, pathway_prediction
from ehp_research.models.tem.model import Plasticity, Tem
from ehp_sn.binding import Activation, Binding, Pass, Prediction, Step, Tensors

PATHWAYS = (BLIND, "corrected", "posterior")


class Bound(Binding):
    """The objective's settings are the reference schedules, as fractions of training."""

    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, corpus)
        self.model = Tem(model, corpus["symbols"], corpus["actions"])
        self.objective = objective
        self.rollout = model.rollout
        self.steps = corpus["steps"]

    def initial_state(self) -> Tensors:
        state = self.model.initial_state(1)
        if self.steps > self.rollout:
            units = self.model.place_module.shape[1]
            empty = state["structure"].new_zeros(1, units, units)
            state |= {"inference": empty, "generative": empty}
        return state | {"time": state["structure"].new_zeros(1).long()}

    def _plasticity(self, step: Step) -> Plasticity:
        final = Plasticity()
        ramps = self.objective
        now = step.progress
        return Plasticity(
            final.rate * min(now / ramps.rate_ramp, 1),
            final.retention * min(now / ramps.retention_ramp, 1),
            (1 - math.tanh((now - ramps.landmark_onset) / ramps.landmark_width / 2)) / 2,
        )

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        times = state["time"][:, None] + torch.arange(self.rollout).to(state["time"])
        # A last, short rollout is filled up with the walk's final step, which the loss leaves out.
        in_walk = times < self.steps
        times = times.clamp(max=self.steps - 1)
        observation, action = (inputs[name].gather(1, times) for name in ("observation", "action"))
        plasticity = self._plasticity(step)
        keep = "inference" in state
        outputs, state = self.model(observation, action, state, plasticity, keep)
        time = times[:, -1] + 1
        outputs |= {"times": times, "in_walk": in_walk}
        return Pass(outputs, state | {"time": time}, time == self.steps)

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        def error(one: str, other: str) -> Tensor:
            return (outputs[one] - outputs[other]).square().sum(2) / 2

        now = {name: target.gather(1, outputs["times"]) for name, target in targets.items()}
        trust = 1 - self._plasticity(step).landmark_doubt
        errors = error("place", "place_from_structure") + error("structure", "prior")
        errors = errors + trust * error("place", "place_from_sensory")
        sparsity = 0.02 * max(1 - step.progress / self.objective.sparsity_ramp, 0)
        losses = (
            pathway_loss(outputs, now["observation"], PATHWAYS)
            + min(step.progress / self.objective.error_ramp, 1) * errors
            + 0.01 * outputs["structure"].square().sum(2)
            + sparsity * outputs["place"].abs().sum(2)
        )
        return (losses * now["is_revisit"] * outputs["in_walk"]).mean(1)

    def _walk(self, inputs: Tensors) -> Tensors:
        state = self.model.initial_state(len(inputs["action"]))
        rollouts = list[Tensors]()
        pieces = (inputs[name].split(self.rollout, 1) for name in ("observation", "action"))
        for observation, action in zip(*pieces, strict=True):
            outputs, state = self.model(observation, action, state, Plasticity())
            rollouts.append(outputs)
        return {name: torch.cat([part[name] for part in rollouts], 1) for name in rollouts[0]}

    def activations(self, inputs: Tensors) -> dict[str, Activation]:
        whole = self._walk(inputs)
        units = {"structure": "structure_unit", "prior": "structure_unit", "place": "place_unit"}
        return {name: Activation(("step", axis), whole[name]) for name, axis in units.items()}

    def predict(self, inputs: Tensors) -> Prediction:
        whole = self._walk(inputs)
        traces = {"structure": whole["structure"], "place": whole["place"]}
        return pathway_prediction(whole, PATHWAYS, traces)
