"""Environments that share one world and differ in their symbols: TEM's standard protocol."""

import numpy as np

from ehp_research.sampling import ALL, exhausted, uniforms
from ehp_research.tasks.environments import SHARES, orbit_keys
from ehp_research.worlds.world import COMPASS
from ehp_sn.contracts import ActionGraph
from ehp_sn.contracts.topology import INVALID
from ehp_sn.core.arrays import Array, take
from ehp_sn.core.random import record_seeds
from ehp_sn.core.settings import Tree
from ehp_sn.store.records import Records


class Canvas:
    """One split's world, with its nodes renumbered as the cells of a corpus's raster.

    A drawn world keeps its own raster. Any other is a single row, with a cell for each node.
    """

    def __init__(self, world: Records, split: str) -> None:
        record = take(world.load(ALL if ALL in world.splits else split), 0)
        self.graph = graph = ActionGraph.from_record(record, world.attributes)
        self.is_raster = bool(world.attributes["raster"])
        self.shape = tuple(world.attributes["raster"] or (1, len(record["next_state"])))
        self.cells = np.arange(len(graph.next_state))
        if self.is_raster:
            self.cells = graph.coordinates.astype(int) @ (self.shape[1], 1)
        self.passable = np.isin(np.arange(np.prod(self.shape)), self.cells).reshape(self.shape)

    def facts(self) -> Tree:
        """What analyses and figures need besides a case's own channels."""
        coordinates = self.graph.coordinates
        placed = not self.is_raster and np.isfinite(coordinates).all()
        return {
            "is_raster": self.is_raster,
            "coordinates": coordinates.round(6).tolist() if placed else None,
            "start": None if self.graph.start == INVALID else int(self.cells[self.graph.start]),
            "goals": self.cells[self.graph.is_goal].tolist(),
        }

    def draw_symbols(
        self, seed: int, split: str, indices: Array, symbols: int, attempt_budget: int
    ) -> Array:
        """[cases, height, width]. The symbols alone decide the split, so they are drawn until
        they fall in this one: no arrangement can then be both trained and tested on."""
        drawn = np.zeros((len(indices), self.passable.size), np.uint8)
        pending = np.arange(len(indices))
        for attempt in range(attempt_budget):
            seeds = record_seeds(seed, "arena/v1", split, indices[pending], attempt, "symbols")
            drawn[pending[:, None], self.cells] = uniforms(seeds, len(self.cells)) * symbols
            shares = orbit_keys(drawn[pending].reshape(-1, *self.shape)) % np.uint64(10)
            pending = pending[~np.isin(shares, SHARES[split])]
            if not len(pending):
                return drawn.reshape(-1, *self.shape)
        raise exhausted(f"{split} arrangement of symbols", attempt_budget, "Use more symbols")


def world_attributes(world: Records, canvases: dict[str, Canvas]) -> Tree:
    height, width = next(iter(canvases.values())).shape
    names = world.attributes["action_names"]
    return {
        "height": height,
        "width": width,
        "actions": len(names),
        # None as in corpora of rasters, so that a model can move between the two.
        "action_names": None if tuple(names) == COMPASS else names,
        "worlds": {split: canvas.facts() for split, canvas in canvases.items()},
    }
