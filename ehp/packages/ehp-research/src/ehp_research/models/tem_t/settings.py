"""TEM-t's settings and its departures from its paper. Defaults are the published sizes."""

from typing import Literal

from pydantic import Field

from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Model


class TemTSettings(Settings):
    width: int = Field(128, ge=2)
    activation: Literal["linear", "relu"] = "linear"
    initial_rotation: float = Field(0.3, ge=0)
    landmark_correction: bool = True
    landmark_similarity: float = Field(0.9, ge=-1, le=1)
    duplicate_similarity: float = Field(0.95, gt=-1)


TEM_T = Model(
    "model:tem-t/v1",
    "TEM as a transformer: an action-driven position code and attention over earlier steps",
    TemTSettings,
    departures=(
        "The position is RMS-normalised inside the recurrence; the paper normalises only outside.",
        "Transitions start as small random rotations, and learn at a fifth of the rate.",
        "Attention has a learned sharpness beside the log(number of memories) factor.",
        "Values are one-hot observations with a linear readout, so observation similarity in the "
        "landmark head is 0 or 1, and memories of other observations get no weight.",
        "The retrieved landmark position is used as it is, with no network and no gradient. The "
        "gate is a small network of the best key similarity, not of both whole positions.",
        "A memory is a duplicate when its observation is equal and its key correlates above a "
        "fixed threshold.",
        "Weight decay replaces the L2 loss on weights. A normalised position needs no L2 loss.",
        "Each walk is one rollout, with no stay action.",
    ),
)
