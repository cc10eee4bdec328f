"""MazeHard and HRM, whose settings remove the high level."""

from typing import Any

from ehp_research.adapters.mazehard import mazehard_adapter
from ehp_research.models.hrm.supervised_halting import SupervisedHalting


class Bound(SupervisedHalting):
    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, mazehard_adapter(corpus))
