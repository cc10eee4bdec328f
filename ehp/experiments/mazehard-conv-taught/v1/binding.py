"""MazeHard and a recurrent convolution that is taught the steps of a breadth-first search."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ehp_research.adapters.mazehard import mazehard_adapter
from ehp_research.models.conv.model import Iterating
from ehp_research.tasks.mazehard import FREE, PATH
from ehp_sn.binding import Step, Tensors
from ehp_sn.contracts import MOVES

UNREACHED = len(MOVES)


def first_moves(distance: Tensor) -> Tensor:
    """Each cell's first move towards the goal, from distances [batch, height, width]."""
    height, width = distance.shape[1:]
    padded = F.pad(distance, (1, 1, 1, 1), value=-1)
    beside = [padded[:, 1 + r : 1 + r + height, 1 + c : 1 + c + width] for r, c in MOVES]
    closer = (torch.stack(beside, 3) == distance[..., None] - 1) & (distance > 0)[..., None]
    return F.pad(closer.byte(), (0, 1), value=1).argmax(3)


class Bound(Iterating):
    """A wave spreads from the goal, one cell an iteration, and each cell notes where it came from.
    Once it reaches the start, the route is marked back along those notes."""

    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, mazehard_adapter(corpus))
        self.note = nn.Linear(model.width, UNREACHED + 1)

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        elapsed = outputs["depth"][:, None, None] * self.settings.iterations
        distance = targets["distance"]
        notes = first_moves(distance).where(distance <= elapsed, UNREACHED)
        noted = self.note(outputs["h"]).float().movedim(3, 1)
        noting = F.cross_entropy(noted, notes, reduction="none").mean((1, 2))
        # A cell of the route is marked just when the wave has reached the start and come back.
        # If it may be marked sooner, the model learns guesses that fail on large mazes.
        too_early = elapsed < 2 * targets["optimal_cost"][:, None, None] - distance
        waiting = too_early & (targets["solution"] == PATH)
        due = {"solution": targets["solution"].masked_fill(waiting, FREE), "mask": targets["mask"]}
        return noting + super().loss(outputs, due, step)
