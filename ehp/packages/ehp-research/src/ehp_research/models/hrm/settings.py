"""HRM's settings and its departures from its paper. Defaults are the published sizes."""

from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Model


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
