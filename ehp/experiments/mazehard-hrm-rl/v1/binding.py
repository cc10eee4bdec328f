"""MazeHard and HRM-rl: cells are tokens, and halting is learned from rewards."""

from typing import Any

from ehp_research.adapters.mazehard import mazehard_adapter
from ehp_research.models.hrm.reinforced_halting import ReinforcedHalting


class Bound(ReinforcedHalting):
    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, mazehard_adapter(corpus))
