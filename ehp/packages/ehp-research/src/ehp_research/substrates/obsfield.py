"""ObsField: a symbol drawn independently for every position."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from ehp_research.sampling import ALL, Count, Side, uniforms
from ehp_sn.contracts import CategoricalField
from ehp_sn.core.random import Seed, record_seeds
from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Build, Substrate
from ehp_sn.store.records import Chunk, chunked


class ObsFieldSettings(Settings):
    seed: Seed = 0
    height: Side = 10
    width: Side = 10
    symbols: int = Field(45, ge=1, le=256)
    vocabulary: str = Field("symbols", min_length=1)
    # Empty means uniform.
    probabilities: list[NonNegativeFloat] = Field(default_factory=list)
    realization_count: Count = 1000

    @model_validator(mode="after")
    def _is_a_distribution(self) -> Self:
        given = self.probabilities
        if given and (len(given) != self.symbols or abs(sum(given) - 1) > 1e-6):
            raise ValueError("probabilities needs one value for each symbol, summing to 1")
        return self


def build(settings: ObsFieldSettings) -> Build:
    height = settings.height
    width = settings.width
    cumulative = np.cumsum(settings.probabilities or np.ones(settings.symbols))

    def chunks() -> Iterator[Chunk]:
        for indices in chunked(settings.realization_count):
            seeds = record_seeds(settings.seed, "categorical-random/v1", ALL, indices)
            draws = uniforms(seeds, height * width) * cumulative[-1]
            symbols = cumulative.searchsorted(draws, side="right").astype(np.uint8)
            yield Chunk(ALL, {"observation_id": symbols.reshape(-1, height, width)})

    attributes = settings.model_dump(include={"height", "width", "symbols", "vocabulary"})
    return Build(attributes, chunks(), settings.realization_count)


OBSFIELD = Substrate(
    "substrate:obsfield/v1",
    "Fields of independent categorical symbols",
    ObsFieldSettings,
    CategoricalField.contract,
    lambda _: "categorical-complete",
    build,
)
