"""TEM-t's settings and its departures from its paper. Defaults are the published sizes."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Model


class TemTSettings(Settings):
    width: int = Field(128, ge=2)
    activation: Literal["linear", "relu"] = "linear"
    initial_rotation: float = Field(0.3, ge=0)
    landmark_correction: bool = True
    landmark_similarity: float = Field(0.9, ge=-1, le=1)
    # Above 1, no memory is a duplicate.
    duplicate_similarity: float = Field(0.95, gt=-1)
    # Adam moves every weight at about one rate; transitions compound, so they may need a slower.
    transition_scale: float = Field(0.2, gt=0)
    # A z-scored learned projection of the position, or the position itself at unit length.
    keys: Literal["projected", "position"] = "projected"
    # What multiplies key similarities at first. At 0 it is e log(number of memories).
    sharpness: float = Field(0.0, ge=0)
    # A learned layer on the attended symbols, or those symbols as probabilities.
    readout: Literal["linear", "mixture"] = "linear"
    # The position is split evenly into modules that move apart. Until `refine_after`, each also
    # recalls alone, at scale² times the sharpness and scale³ times the penalty.
    module_scales: list[PositiveFloat] = Field([1.0], min_length=1, max_length=16)

    @property
    def consults_memory(self) -> bool:
        """Whether a position, or its being stored, depends on earlier observations."""
        return self.landmark_correction or self.duplicate_similarity <= 1

    @property
    def is_plain_mixture(self) -> bool:
        return self.readout == "mixture" and not self.consults_memory

    @model_validator(mode="after")
    def _modules_fit(self) -> Self:
        if self.width % len(self.module_scales):
            raise ValueError("width must be a multiple of the number of module_scales")
        if self.module_scales != [1] and not (self.is_plain_mixture and self.keys == "position"):
            raise ValueError("module_scales needs the keys, readout and memory of grid cells")
        return self


class TemTObjective(Settings):
    """What an experiment's `settings.objective` may hold. Times are fractions of training."""

    drift_weight: float = 0.0
    # On the mean over actions of |W_a - I|². It rises linearly between the times of `penalty_ramp`.
    initial_penalty: float = 0.0
    transition_penalty: float = 0.0
    penalty_ramp: list[float] = Field([0.2, 0.5], min_length=2, max_length=2)
    # Training walks are cut to the first of these lengths at first, and the last from half way.
    short_walks: list[Annotated[int, Field(ge=2)]] = Field(default_factory=list, max_length=2)
    # If above 0, sharpness is fixed until this time. From then on it learns, walks are whole, and
    # there is no penalty.
    refine_after: float = Field(0.0, ge=0, le=1)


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
