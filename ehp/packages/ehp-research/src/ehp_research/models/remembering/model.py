"""Joining the two models: TEM-t takes a walk and recalls a map, on which HRM plans."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ehp_research.adapters.routes import UNKNOWN, prospect_adapter
from ehp_research.models.hrm.supervised_halting import SupervisedHalting
from ehp_research.models.remembering.settings import RememberingSettings
from ehp_research.models.tem_t.model import EXCLUDED, TemT
from ehp_sn.binding import Tensors
from ehp_sn.contracts import MOVES
from ehp_sn.core.settings import Tree
from ehp_sn.errors import require

UP, RIGHT, DOWN, LEFT = range(len(MOVES))


class MapMemory(TemT):
    """TEM-t, asked what it would see after moves that it only imagines.

    Nothing here sums the walk's moves. Whether an imagined route ends where a memory was made is
    decided by the learned position code alone, so an untrained TEM-t recalls a wrong map.
    """

    def _imagine(self, shape: tuple[int, int]) -> Tensor:
        """The position at every offset from the origin: [2 rows - 1, 2 columns - 1, width]."""
        width = self.settings.width
        transition = F.pad(self.transition * self.settings.transition_scale, (0, width))

        def move(position: Tensor, action: int) -> Tensor:
            actions = torch.full((len(position),), action, device=position.device)
            return self._step(position, transition, actions)

        def line(middle: Tensor, back: int, forth: int, length: int) -> Tensor:
            positions = [middle]
            for _ in range(length - 1):
                positions = [move(positions[0], back), *positions, move(positions[-1], forth)]
            return torch.stack(positions, 1)

        origin = move(self.structure(self.origin)[None], self.actions)
        return line(line(origin, UP, DOWN, shape[0])[0], LEFT, RIGHT, shape[1])

    @torch.no_grad()
    def recall(
        self, walk: Tensors, shape: tuple[int, int], symbols: int, familiarity: float
    ) -> Tensor:
        """Each cell's symbol, or UNKNOWN: [batch, rows, columns], from Prospect's channels."""
        rows, columns = shape
        observation = walk["memory_observation"]
        _, visited, stored = self.positions(observation, walk["memory_action"])
        readable = (stored & walk["memory_mask"])[:, None]  # [batch, 1, steps]
        cells = torch.arange(rows * columns, device=observation.device)
        origin = walk["memory_origin"][:, None]
        down = cells // columns - origin // columns + rows - 1
        across = cells % columns - origin % columns + columns - 1
        queries = self._key(self._imagine(shape))[down, across]  # [batch, cells, width]
        similarity = (queries @ self._key(visited).mT).masked_fill(~readable, EXCLUDED)
        attention = (similarity * self._sharpness(readable.sum(2, keepdim=True))).softmax(2)
        logits = self._logits(attention @ F.one_hot(observation, self.symbols).to(attention.dtype))
        familiar = similarity.amax(2) >= familiarity
        return logits[..., :symbols].argmax(2).where(familiar, UNKNOWN).unflatten(1, shape)


class Remembering(SupervisedHalting):
    def __init__(self, model: RememberingSettings, objective: Any, corpus: Tree) -> None:
        symbols = corpus["symbols"]
        message = f"The task has {symbols} symbols, and the memory only {model.memory_symbols}."
        require(symbols <= model.memory_symbols, f"{message} Use fewer.", "incompatible_input")
        shape = (corpus["height"], corpus["width"])

        def recall(walk: Tensors) -> Tensor:
            return self.memory.recall(walk, shape, symbols, model.familiarity)

        super().__init__(model, objective, prospect_adapter(corpus, recall))
        self.memory: MapMemory = MapMemory(model.memory, model.memory_symbols, len(MOVES))
