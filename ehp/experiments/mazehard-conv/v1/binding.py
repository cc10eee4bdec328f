"""MazeHard and a recurrent convolution, which learns from solved mazes alone."""

from typing import Any

from ehp_research.adapters.mazehard import mazehard_adapter
from ehp_research.models.conv.model import Iterating


class Bound(Iterating):
    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, mazehard_adapter(corpus))
