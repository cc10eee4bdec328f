"""TEM-t on Arena: a walk is one rollout, and step t of the model answers step t of the walk."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ehp_research.models.recall import BLIND, pathway_loss, pathway_prediction
from ehp_research.models.tem_t.model import TemT
from ehp_research.models.tem_t.settings import TemTObjective, TemTSettings
from ehp_sn.binding import Activation, Binding, Pass, Prediction, Step, Tensors
from ehp_sn.core.settings import Tree, validate


def _place_activity(outputs: Tensors, observation: Tensor, symbols: int) -> Tensor:
    """[batch, steps, symbols]: attention to the first memory of each symbol.

    The paper's place cells are memory neurons. Giving each to one symbol makes it the same unit in
    every environment.
    """
    seen = F.one_hot(observation, symbols)
    first = (seen * (seen.cumsum(1) == 1)).to(outputs["attention"].dtype)
    return outputs["attention"] @ first


class Walking(Binding):
    def __init__(self, model: TemTSettings, objective: Any, corpus: Tree) -> None:
        super().__init__(model, objective, corpus)
        self.model = TemT(model, corpus["symbols"], corpus["actions"])
        self.objective = validate(TemTObjective, objective.model_dump(), "objective.")
        self.pathways = (BLIND, "corrected") if model.landmark_correction else (BLIND,)

    def _refining(self, step: Step) -> bool:
        return 0 < self.objective.refine_after <= step.progress

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        short = self.objective.short_walks
        steps = None
        if short and not self._refining(step):
            steps = int(np.interp(step.progress, (0, 0.5), (short[0], short[-1])))
        self.model.log_sharpness.requires_grad_(step.progress >= self.objective.refine_after)
        walk = inputs["observation"][:, :steps], inputs["action"][:, :steps]
        if self.model.settings.is_plain_mixture:
            return Pass({"structure": self.model.positions(*walk)[1]})
        return Pass(self.model(*walk))

    def _recall(self, outputs: Tensors, observation: Tensor, counted: Tensor, step: Step) -> Tensor:
        model = self.model
        position = outputs["structure"]
        if model.settings.is_plain_mixture:
            scales = model.settings.module_scales
            if self._refining(step) or scales == [1]:
                return model.mixture_loss(position, observation, counted)
            alone = [
                model.mixture_loss(position[..., units], observation, counted, scale**2)
                for units, scale in zip(model.module_units, scales, strict=True)
            ]
            return torch.stack(alone).sum(0)
        losses = pathway_loss(outputs, observation, self.pathways)
        if self.model.settings.landmark_correction:
            drift = (position - outputs["prior"]).square().mean(2)
            losses = losses + self.objective.drift_weight * drift
        return (losses * counted).mean(1)

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        objective = self.objective
        steps = outputs["structure"].shape[1]
        observation = targets["observation"][:, :steps]
        recall = self._recall(outputs, observation, targets["is_revisit"][:, :steps], step)
        if self._refining(step):
            return recall
        weights = (objective.initial_penalty, objective.transition_penalty)
        penalty = float(np.interp(step.progress, objective.penalty_ramp, weights))
        return recall + penalty * self.model.transition_size() if penalty else recall

    def predict(self, inputs: Tensors) -> Prediction:
        outputs = self.model(inputs["observation"], inputs["action"])
        traces = {
            "structure": outputs["structure"],
            "place": _place_activity(outputs, inputs["observation"], self.model.symbols),
            "stored": outputs["stored"],
        }
        return pathway_prediction(outputs, self.pathways, traces)

    def activations(self, inputs: Tensors) -> dict[str, Activation]:
        outputs = self.model(inputs["observation"], inputs["action"])
        place = _place_activity(outputs, inputs["observation"], self.model.symbols)
        return {
            "structure": Activation(("step", "structure_unit"), outputs["structure"]),
            "prior": Activation(("step", "structure_unit"), outputs["prior"]),
            "place": Activation(("step", "place_unit"), place),
            "attention": Activation(("step", "remembered_step"), outputs["attention"]),
            "stored": Activation(("step",), outputs["stored"]),
        }
