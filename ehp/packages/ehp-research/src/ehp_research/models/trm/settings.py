"""TRM's settings and its departures from its paper. Defaults are the published sizes for mazes."""

from pydantic import PositiveInt

from ehp_research.models.slots.settings import SLOT_DEPARTURES, RecursionSettings
from ehp_sn.definitions import Model


class TrmSettings(RecursionSettings):
    layers: PositiveInt = 2
    cycles_h: PositiveInt = 3
    cycles_l: PositiveInt = 4


TRM = Model(
    "model:trm/v1",
    "Tiny Recursive Model: one small network that revises a latent state and an answer in turn",
    TrmSettings,
    departures=(
        *SLOT_DEPARTURES,
        "There is one prefix slot, not 16, and mazes are not rotated or mirrored in training.",
    ),
)
