"""Maze-ND: two-dimensional mazes, imported from `source` or, with none, generated."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeInt, model_validator

from ehp_research.sampling import Count, Probability, pick, uniforms
from ehp_research.substrates.maze_import import import_cases, import_mazes
from ehp_research.substrates.rasters import RasterSettings, generate
from ehp_sn.contracts import RasterTopology
from ehp_sn.core.arrays import Array
from ehp_sn.core.random import scramble
from ehp_sn.definitions import Build, Substrate


class MazeNdSettings(RasterSettings):
    algorithm: Literal["random-walls", "backtracker"] = "random-walls"
    min_wall_fraction: Probability = 0.3
    max_wall_fraction: Probability = 0.5
    # Keep only mazes known to hold a shortest path this long.
    min_span: NonNegativeInt = 0
    source: str = ""
    source_field: str = "inputs"
    # Keep every row of `source` with its start, goal, solution and split, not its walls alone.
    keep_cases: bool = False
    limit: Count = 0
    limit_counts: Literal["topologies", "rows"] = "topologies"
    connectivity_policy: Literal["preserve", "reject"] = "preserve"

    @model_validator(mode="after")
    def _can_be_generated(self) -> Self:
        if self.min_wall_fraction > self.max_wall_fraction:
            raise ValueError("min_wall_fraction is above max_wall_fraction")
        if self.keep_cases and not self.source:
            raise ValueError("keep_cases needs a source")
        odd = self.height % 2 and self.width % 2 and min(self.height, self.width) > 1
        if self.algorithm == "backtracker" and not odd:
            raise ValueError("the backtracker needs an odd height and width of at least 3")
        return self


def build(settings: MazeNdSettings) -> Build:
    if settings.source:
        source = Path(settings.source).expanduser()
        field = settings.source_field
        connected_only = settings.connectivity_policy == "reject"
        if settings.keep_cases:
            return import_cases(source, field, settings.limit, connected_only)
        return import_mazes(source, field, {settings.limit_counts: settings.limit}, connected_only)
    from ehp_research.kernels import mazes

    def propose(seeds: Array) -> tuple[Array, Array]:
        passable = np.zeros((len(seeds), settings.height, settings.width), bool)
        if settings.algorithm == "backtracker":
            mazes.carve(passable, seeds.copy())
        else:
            fractions = settings.min_wall_fraction, settings.max_wall_fraction
            mazes.scatter_walls(passable, seeds.copy(), *fractions)
        acceptable = np.asarray(passable.any((1, 2)))
        if settings.min_span:
            sources = pick(passable.reshape(len(seeds), -1), uniforms(scramble(seeds), 1)[:, 0])
            acceptable &= mazes.spans(passable, sources) >= settings.min_span
        return passable, acceptable

    return generate(settings, "maze-nd/v1", propose, "Lower min_span or the wall fractions")


MAZE_ND = Substrate(
    "substrate:maze-nd/v1",
    "Mazes, generated offline or imported from JSON Lines or CSV",
    MazeNdSettings,
    RasterTopology.contract,
    lambda settings: "source-topology" if settings.source else "procedural",
    build,
)
