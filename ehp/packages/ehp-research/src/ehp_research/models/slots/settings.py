"""The sizes of a block. Defaults are those that HRM and TRM publish."""

from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from ehp_sn.core.settings import Settings


class SlotSettings(Settings):
    width: PositiveInt = 512
    heads: PositiveInt = 8
    inner_width: PositiveInt = 1536
    variant: Literal["published", "convolution"] = "published"

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % (4 * self.heads):
            raise ValueError("width must be a multiple of 4 × heads")
        return self


class RecursionSettings(SlotSettings):
    cycles_h: PositiveInt = 2
    cycles_l: PositiveInt = 2
    step_limit: PositiveInt = 16


SLOT_DEPARTURES = (
    "The `convolution` variant adds a residual 3×3 depthwise convolution before each block and "
    "uses two-dimensional rotary positions. The paper has neither; `published` has neither.",
    "AdamW or Muon replaces Adam-atan2, and softmax cross-entropy replaces stablemax.",
    "With `depth_ramp` above 0, as in `laptop`, the step limit grows from 2 during training.",
)
