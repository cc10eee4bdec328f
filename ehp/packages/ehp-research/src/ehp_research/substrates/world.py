"""World: one graph with labelled actions for every split, or one for each."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ehp_research import worlds
from ehp_research.sampling import ALL
from ehp_research.worlds import World
from ehp_sn.contracts import ActionGraph
from ehp_sn.core.arrays import Array
from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Build, Substrate
from ehp_sn.errors import EhpError, require
from ehp_sn.store.records import Chunk

SHAPES = {
    "square": worlds.square,
    "hexagonal": worlds.hexagonal,
    "line": worlds.line,
    "family-tree": worlds.family_tree,
}
SPLITS = ("train", "validation", "test")


class WorldSettings(Settings):
    # A file, or a folder with files named train, test and perhaps validation.
    source: str = ""
    # What such a file would hold.
    text: str = ""
    # With neither: a shape, and its side, its length or its number of generations.
    shape: Literal["square", "hexagonal", "line", "family-tree"] = "square"
    size: int = Field(8, ge=2, le=128)

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.source and self.text:
            raise ValueError("give source or text, not both")
        return self


def _read_folder(folder: Path) -> dict[str, World]:
    files = [path for path in sorted(folder.iterdir()) if path.stem.lower() in SPLITS]
    found = {path.stem.lower(): worlds.read_world(path) for path in files}
    if len(found) < len(files) or not {"train", "test"} <= found.keys():
        message = f"{folder} needs one file named train and one named test, such as train.txt."
        raise EhpError("input_missing", message)
    return {split: found.get(split, found["train"]) for split in SPLITS}


def _by_split(settings: WorldSettings) -> dict[str, World]:
    source = Path(settings.source).expanduser()
    if settings.source:
        return _read_folder(source) if source.is_dir() else {ALL: worlds.read_world(source)}
    if settings.text:
        return {ALL: worlds.parse_world(settings.text)}
    return {ALL: SHAPES[settings.shape](settings.size)}


def build(settings: WorldSettings) -> Build:
    found = _by_split(settings)
    actions = next(iter(found.values())).actions
    size = max(len(world.names) for world in found.values())

    def padded(array: Array) -> Array:
        return np.pad(array, [(0, size - len(array))] + [(0, 0)] * (array.ndim - 1))[None]

    chunks: list[Chunk] = []
    for split, world in found.items():
        message = f"The train and {split} worlds must have the same actions."
        require(world.actions == actions, message, "incompatible_input")
        record = {
            "node_count": np.array([len(world.names)], np.int16),
            "next_state": padded(world.graph.next_state.astype(np.int16)),
            "coordinates": padded(world.graph.coordinates),
            "start": np.array([world.graph.start], np.int16),
            "is_goal": padded(world.graph.is_goal),
            "name": padded(np.array(world.names, "U40")),
        }
        chunks.append(Chunk(split, record))
    shapes = [world.passable.shape for world in found.values() if world.passable is not None]
    # Drawn worlds keep their raster.
    raster = np.max(shapes, 0).tolist() if len(shapes) == len(found) else None
    return Build({"action_names": list(actions), "raster": raster}, chunks)


WORLD = Substrate(
    "substrate:world/v1",
    "Any graph with labelled actions: drawn, listed as edges, or a standard shape",
    WorldSettings,
    ActionGraph.contract,
    lambda settings: "own" if settings.source or settings.text else settings.shape,
    build,
)
