"""Losses and answers for models that predict a walk's symbols through several pathways."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional as F

from ehp_sn.binding import Prediction, Tensors

BLIND = "path_integrated"


def pathway_loss(outputs: Tensors, observation: Tensor, pathways: Sequence[str]) -> Tensor:
    """Cross-entropy summed over pathways: [batch, steps]."""
    losses = (F.cross_entropy(outputs[name].mT, observation, reduction="none") for name in pathways)
    return sum(losses, observation.new_zeros(()))


def pathway_prediction(outputs: Tensors, pathways: Sequence[str], traces: Tensors) -> Prediction:
    """Only the blind pathway is the answer. The others have seen the symbol they name."""
    answers = {name: {"observation": outputs[name].argmax(2).byte()} for name in pathways}
    return Prediction(answers.pop(BLIND), answers, traces=traces)
