"""Arena and TEM-t: a walk is one rollout, and step t of the model answers step t of the walk."""

from typing import Any

from torch import Tensor

from ehp_research.models.recall import BLIND, pathway_loss, pathway_prediction
from ehp_research.models.tem_t.model import TemT
from ehp_sn.binding import Binding, Pass, Prediction, Step, Tensors

PATHWAYS = (BLIND, "corrected")


class Bound(Binding):
    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, corpus)
        self.model = TemT(model, corpus["symbols"], corpus["actions"])
        self.objective = objective

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        return Pass(self.model(inputs["observation"], inputs["action"]))

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        drift = (outputs["structure"] - outputs["prior"]).square().mean(2)
        losses = pathway_loss(outputs, targets["observation"], PATHWAYS)
        return ((losses + self.objective.drift_weight * drift) * targets["is_revisit"]).mean(1)

    def predict(self, inputs: Tensors) -> Prediction:
        outputs = self.model(inputs["observation"], inputs["action"])
        # The paper's place cells are memory neurons: attention to each of the first memories.
        first = (~outputs["stored"]).byte().argsort(dim=1, stable=True)[:, None, :32]
        place = outputs["attention"].take_along_dim(first, 2)
        traces = {"structure": outputs["structure"], "place": place, "stored": outputs["stored"]}
        return pathway_prediction(outputs, PATHWAYS, traces)
