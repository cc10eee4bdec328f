"""Routebind and Prospect: a few channels for each cell in, two bounded fields out."""

import dataclasses
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from ehp_research.adapters.grid import GridAdapter
from ehp_sn.binding import Tensors
from ehp_sn.contracts import MOVES
from ehp_sn.core.settings import Tree

FIELDS = ("trajectory", "waypoint")
UNKNOWN = -1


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


def summed_moves(walk: Tensors, shape: tuple[int, int]) -> Tensor:
    """A perfect memory: the walk's symbols laid on the grid, [batch, height, width]."""
    offsets = [*(row * shape[1] + column for row, column in MOVES), 0]
    cells = shape[0] * shape[1]
    action = walk["memory_action"]
    position = walk["memory_origin"][:, None] + action.new_tensor(offsets)[action].cumsum(1)
    # Masked steps are written to a spare cell, which is then dropped.
    recalled = action.new_full((len(action), cells + 1), UNKNOWN)
    recalled.scatter_(1, position.where(walk["memory_mask"], cells), walk["memory_observation"])
    return recalled[:, :cells].unflatten(1, shape)


def prospect_adapter(
    corpus: Tree, recall: Callable[[Tensors], Tensor] | None = None
) -> GridAdapter:
    """`recall` makes a map of the walk, by default a perfect one. Unknown cells look like walls."""
    visible = routebind_adapter(corpus)

    def encode(inputs: Tensors) -> Tensor:
        symbols = recall(inputs) if recall else summed_moves(inputs, visible.shape)
        remembered = {
            "passable": symbols != UNKNOWN,
            "symbols": symbols,
            "start_flag": inputs["start_flag"],
            "goal_flag": symbols == inputs["goal_symbol"][:, None, None],
        }
        return visible.encode(remembered)

    return dataclasses.replace(visible, encode=encode)
