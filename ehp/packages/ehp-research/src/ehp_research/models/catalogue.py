"""Each model's settings and its departures from its paper. Defaults are the published sizes."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from ehp_sn.configuration import Settings
from ehp_sn.definitions import Model


class TemSettings(Settings):
    structure_sizes: list[Annotated[int, Field(ge=3)]] = Field([30, 30, 24, 18, 18], min_length=1)
    filter_rates: list[Annotated[float, Field(gt=0, lt=1)]] = Field([0.99, 0.3, 0.09, 0.03, 0.01])
    recall_iterations: PositiveInt = 5
    rollout: PositiveInt = 20
    transition_scale: float = Field(1.0, gt=0)

    @model_validator(mode="after")
    def _one_rate_for_each_module(self) -> Self:
        if len(self.filter_rates) != len(self.structure_sizes):
            raise ValueError("give one filter rate for each structure size")
        return self


class TemTSettings(Settings):
    width: int = Field(128, ge=2)
    activation: Literal["linear", "relu"] = "linear"
    initial_rotation: float = Field(0.3, ge=0)
    landmark_correction: bool = True
    landmark_similarity: float = Field(0.9, ge=-1, le=1)
    duplicate_similarity: float = Field(0.95, gt=-1)


class HrmSettings(Settings):
    width: PositiveInt = 512
    heads: PositiveInt = 8
    inner_width: PositiveInt = 1536
    layers_h: PositiveInt = 4
    layers_l: PositiveInt = 4
    cycles_h: PositiveInt = 2
    cycles_l: PositiveInt = 2
    step_limit: PositiveInt = 16
    variant: Literal["published", "convolution"] = "published"

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % (4 * self.heads):
            raise ValueError("width must be a multiple of 4 × heads")
        return self


TEM = Model(
    "model:tem/v1",
    "Tolman-Eichenbaum Machine: path integration bound to observations in Hebbian memory",
    TemSettings,
    departures=(
        "Memories are clipped once a rollout, as in the authors' TensorFlow 2 code, not after "
        "every write.",
        "The sensory trace is centred for each environment, as in the TensorFlow code; torch_tem "
        "centres it over the batch.",
        "Uncertainties are exponentials of small networks, and nothing is sampled.",
        "`transition_scale` below 1 slows the learning of D(a), so that the rest can learn faster.",
        "Walks have no stay action and one fixed length.",
    ),
)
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
_DEPARTURES = (
    "The `convolution` variant adds a residual 3×3 depthwise convolution before each block and "
    "uses two-dimensional rotary positions. The paper has neither; `published` has neither.",
    "AdamW replaces Adam-atan2, and softmax cross-entropy replaces stablemax.",
    "With `depth_ramp` above 0, as in `laptop`, the step limit grows from 2 during training.",
)
HRM = Model(
    "model:hrm/v1",
    "Hierarchical Reasoning Model: fast updates nested in slow ones, with supervised halting",
    HrmSettings,
    departures=(
        *_DEPARTURES,
        "Halting is one logit, trained on whether the answer is right, in place of Q-learning. "
        "As in the reference code, evaluation runs every step.",
    ),
)
HRM_RL = Model(
    "model:hrm-rl/v1",
    "HRM that learns when to halt by temporal differences, and halts at test time",
    HrmSettings,
    departures=(
        *_DEPARTURES,
        "Halting values are regressed on rewards (+1 right, -1 wrong, a cost for each further "
        "step) and come with a separate critic; the paper uses cross-entropy and no critic.",
        "The value of continuing is trained one update late, from a stored summary, which saves "
        "the reference code's extra forward pass.",
        "Evaluation halts greedily; the reference code runs every step.",
    ),
)
