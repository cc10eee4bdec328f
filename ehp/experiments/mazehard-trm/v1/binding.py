"""MazeHard and TRM, trained as HRM is."""

from typing import Any

from ehp_research.adapters.mazehard import mazehard_adapter
from ehp_research.models.hrm.supervised_halting import SupervisedHalting
from ehp_research.models.trm.model import Trm


class Bound(SupervisedHalting):
    network = Trm

    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, mazehard_adapter(corpus))
