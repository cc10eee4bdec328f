"""TEM's settings and its departures from its paper. Defaults are the published sizes."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from ehp_sn.core.settings import Settings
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


TEM = Model(
    "model:tem/v1",
    "Tolman-Eichenbaum Machine: path integration bound to observations in Hebbian memory",
    TemSettings,
    departures=(
        "Memories are clipped once a rollout, as in the authors' TensorFlow 2 code, not after "
        "every write.",
        "The sensory trace is centred for each environment, as in the TensorFlow code; torch_tem "
        "centres it over the batch.",
        "The step from p to g follows the reference code, not the paper's text. The recalled p is "
        "averaged over its sensory axis before a network maps it to g, and the result is clipped. "
        "Its uncertainty comes from that g's norm and the error of decoding p.",
        "Uncertainties are exponentials of small networks, and nothing is sampled.",
        "`transition_scale` below 1 slows the learning of D(a), so that the rest can learn faster.",
        "Walks have no stay action and one fixed length.",
    ),
)
