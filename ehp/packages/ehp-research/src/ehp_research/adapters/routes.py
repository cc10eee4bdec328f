"""Routebind and Prospect: a few channels for each cell in, two bounded fields out."""

import dataclasses

import torch
from torch import Tensor
from torch.nn import functional as F

from ehp_research.adapters.grid import GridAdapter
from ehp_sn.binding import Tensors
from ehp_sn.contracts import MOVES
from ehp_sn.core.settings import Tree

FIELDS = ("trajectory", "waypoint")


def routebind_adapter(corpus: Tree) -> GridAdapter:
    """A wall hides its symbol and its goal flag, which no route can use."""
    symbols = corpus["symbols"]
    thresholds = [corpus[f"{name}_threshold"] for name in FIELDS]

    def encode(inputs: Tensors) -> Tensor:
        passable = inputs["passable"]
        shown = inputs["symbols"].where(passable, symbols)
        marks = inputs["start_flag"].long() + 2 * (inputs["goal_flag"] & passable)
        return torch.stack([shown, marks], 3)

    def judge(logits: Tensor, targets: Tensors) -> tuple[Tensor, Tensor]:
        wanted = torch.stack([targets[f"target_{name}"] for name in FIELDS], 3)
        losses = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        lit = logits.sigmoid() > logits.new_tensor(thresholds)
        return losses.mean((1, 2, 3)), (lit == (wanted > 0)).flatten(1).all(1)

    return GridAdapter(
        shape=(corpus["height"], corpus["width"]),
        vocabularies=(symbols + 1, 4),
        outputs=len(FIELDS),
        encode=encode,
        decode=lambda logits: dict(zip(FIELDS, logits.sigmoid().unbind(3), strict=True)),
        judge=judge,
    )


def prospect_adapter(corpus: Tree) -> GridAdapter:
    """Lays the remembered walk on the grid by summing its moves. Unseen cells look like walls."""
    visible = routebind_adapter(corpus)
    shape = (corpus["height"], corpus["width"])
    offsets = [*(row * shape[1] + column for row, column in MOVES), 0]
    cells = shape[0] * shape[1]

    def encode(inputs: Tensors) -> Tensor:
        action = inputs["memory_action"]
        position = inputs["memory_origin"][:, None] + action.new_tensor(offsets)[action].cumsum(1)
        # Masked steps are written to a spare cell, which is then dropped.
        recalled = action.new_full((len(action), cells + 1), -1)
        recalled.scatter_(
            1, position.where(inputs["memory_mask"], cells), inputs["memory_observation"]
        )
        symbols = recalled[:, :cells].unflatten(1, shape)
        remembered = {
            "passable": symbols >= 0,
            "symbols": symbols,
            "start_flag": inputs["start_flag"],
            "goal_flag": symbols == inputs["goal_symbol"][:, None, None],
        }
        return visible.encode(remembered)

    return dataclasses.replace(visible, encode=encode)
