"""MazeHard: one token for each cell in, five classes for each cell out."""

from torch import Tensor
from torch.nn import functional as F

from ehp_research.adapters.grid import GridAdapter
from ehp_research.tasks.mazehard import PATH, WALL
from ehp_sn.binding import Tensors
from ehp_sn.core.settings import Tree


def _judge(logits: Tensor, targets: Tensors) -> tuple[Tensor, Tensor]:
    labels = targets["solution"] - WALL
    mask = targets["mask"]
    losses = F.cross_entropy(logits.movedim(3, 1), labels, ignore_index=-1, reduction="none")
    right = ((logits.argmax(3) == labels) | ~mask).flatten(1).all(1)
    return losses.sum((1, 2)) / mask.sum((1, 2)), right


def mazehard_adapter(corpus: Tree) -> GridAdapter:
    return GridAdapter(
        shape=(corpus["height"], corpus["width"]),
        vocabularies=(PATH,),
        outputs=PATH,
        encode=lambda inputs: inputs["maze"][..., None],
        decode=lambda logits: {"solution": (logits.argmax(3) + WALL).byte()},
        judge=_judge,
    )
