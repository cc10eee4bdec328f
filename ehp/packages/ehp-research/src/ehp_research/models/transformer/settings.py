"""The plain transformer's settings. Its default has as many blocks as the published HRM."""

from pydantic import PositiveInt

from ehp_research.models.slots.settings import SlotSettings
from ehp_sn.definitions import Model


class TransformerSettings(SlotSettings):
    layers: PositiveInt = 8


TRANSFORMER = Model(
    "model:transformer/v1",
    "Transformer: HRM's blocks, each with its own weights, applied once with no recurrence",
    TransformerSettings,
    departures=(
        "It is an encoder of HRM's blocks: rotary positions, RMS normalisation and SwiGLU.",
    ),
)
