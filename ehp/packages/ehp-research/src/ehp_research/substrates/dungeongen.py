"""DungeonGen: rooms joined by corridors on a fixed canvas, or an open arena."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from ehp_research.sampling import Probability, Side, uniforms
from ehp_research.substrates.rasters import RasterSettings, generate
from ehp_sn.contracts import RasterTopology
from ehp_sn.core.arrays import Array
from ehp_sn.definitions import Build, Substrate


class DungeonGenSettings(RasterSettings):
    height: Side = 10
    width: Side = 10
    layout: Literal["rooms", "open"] = "rooms"
    # Above 0, each open arena is a square with a side from this up to the canvas's.
    min_side: NonNegativeInt = 0
    room_count: int = Field(5, ge=1, le=256)
    min_room_size: Side = 2
    max_room_size: Side = 4
    loop_probability: Probability = 0.3
    min_states: PositiveInt = 2
    max_states: PositiveInt = 16384
    duplicate_policy: Literal["allow", "reject-exact"] = "allow"

    @model_validator(mode="after")
    def _rooms_fit(self) -> Self:
        fits = self.min_room_size <= self.max_room_size <= min(self.height, self.width)
        if self.layout == "rooms" and not fits:
            raise ValueError("room sizes must be in order and fit the height and width")
        if self.min_side and not (self.layout == "open" and self.min_side <= self.max_side):
            raise ValueError("min_side needs layout=open, and must fit the height and width")
        return self

    @property
    def max_side(self) -> int:
        return min(self.height, self.width)


def _open(settings: DungeonGenSettings, seeds: Array) -> Array:
    farthest = np.indices((settings.height, settings.width)).max(0)
    smallest = settings.min_side or farthest.max() + 1
    choices = max(settings.max_side - smallest, 0) + 1
    sides = smallest + (uniforms(seeds, 1) * choices).astype(int)
    return farthest < sides[..., None]


def _dig(settings: DungeonGenSettings, seeds: Array) -> Array:
    """Each room is joined to the one before, so a dungeon is connected by construction."""
    canvas = np.array([settings.height, settings.width])
    draws = uniforms(seeds, settings.room_count * 6).reshape(len(seeds), -1, 6)
    choices = settings.max_room_size - settings.min_room_size + 1
    sizes = settings.min_room_size + (draws[..., :2] * choices).astype(int)
    corners = (draws[..., 2:4] * (canvas - sizes + 1)).astype(int)
    centres = corners + sizes // 2
    records = np.arange(len(seeds))
    passable = np.zeros((len(seeds), *canvas), bool)

    def clear(one: Array, other: Array) -> None:
        low = np.minimum(one, other)[..., None]
        high = np.maximum(one, other)[..., None]
        lines = np.arange(canvas.max())
        inside = (low <= lines) & (lines <= high)
        passable[:] |= inside[:, 0, : canvas[0], None] & inside[:, 1, None, : canvas[1]]

    for room in range(settings.room_count):
        clear(corners[:, room], corners[:, room] + sizes[:, room] - 1)
        previous = max(room - 1, 0)
        looping = draws[:, room, 4] < settings.loop_probability
        for other in (
            previous,
            np.where(looping, (draws[:, room, 5] * room).astype(int), previous),
        ):
            here = centres[:, room]
            there = centres[records, other]
            bend = np.stack([here[:, 0], there[:, 1]], 1)
            clear(here, bend)
            clear(bend, there)
    return passable


def build(settings: DungeonGenSettings) -> Build:
    def propose(seeds: Array) -> tuple[Array, Array]:
        passable = (_open if settings.layout == "open" else _dig)(settings, seeds)
        states = passable.sum((1, 2))
        return passable, (settings.min_states <= states) & (states <= settings.max_states)

    remedy = "Widen min_states and max_states, allow duplicates"
    unique = settings.duplicate_policy == "reject-exact"
    return generate(settings, "dungeongen/v1", propose, remedy, unique)


DUNGEONGEN = Substrate(
    "substrate:dungeongen/v1",
    "Connected rooms and corridors, or an open arena",
    DungeonGenSettings,
    RasterTopology.contract,
    lambda _: "general",
    build,
)
