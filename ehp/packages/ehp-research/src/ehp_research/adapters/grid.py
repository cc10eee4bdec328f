"""What a deliberating model needs to know about a grid task."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from ehp_sn.binding import Tensors


@dataclass(frozen=True)
class GridAdapter:
    """`encode` makes tokens [batch, height, width, channels] below `vocabularies`.

    From logits [batch, height, width, outputs], `decode` makes the task's answer, and `judge`
    gives each case's loss and whether its answer is right.
    """

    shape: tuple[int, int]
    vocabularies: tuple[int, ...]
    outputs: int
    encode: Callable[[Tensors], Tensor]
    decode: Callable[[Tensor], Tensors]
    judge: Callable[[Tensor, Tensors], tuple[Tensor, Tensor]]
