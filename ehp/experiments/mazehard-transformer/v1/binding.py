"""MazeHard and a transformer with no recurrence."""

from typing import Any

from ehp_research.adapters.mazehard import mazehard_adapter
from ehp_research.models.transformer.model import OnePass


class Bound(OnePass):
    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, mazehard_adapter(corpus))
