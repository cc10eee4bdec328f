"""Generating rasters by rejection, in the stored form of raster-topology/v1."""

from collections.abc import Callable, Iterator

import numpy as np

from ehp_research.sampling import ALL, Budget, Count, Side, exhausted
from ehp_sn.core.arrays import Array
from ehp_sn.core.random import Seed, record_seeds
from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Build
from ehp_sn.store.records import Chunk, chunked


class RasterSettings(Settings):
    seed: Seed = 0
    height: Side = 11
    width: Side = 11
    record_count: Count = 1000
    attempt_budget: Budget = 200


def generate(
    settings: RasterSettings,
    protocol: str,
    propose: Callable[[Array], tuple[Array, Array]],
    remedy: str,
    unique: bool = False,
) -> Build:
    """`propose` turns seeds into rasters and says which of them are acceptable."""
    shape = (settings.height, settings.width)
    seen = set[bytes]()

    def fill(indices: Array, passable: Array, attempts: Array, rows: Array, first: int) -> None:
        for attempt in range(first, settings.attempt_budget):
            seeds = record_seeds(settings.seed, protocol, ALL, indices[rows], attempt)
            passable[rows], acceptable = propose(seeds)
            attempts[rows] = attempt
            rows = rows[~acceptable]
            if not len(rows):
                return
        raise exhausted("topology", settings.attempt_budget, remedy)

    def chunks() -> Iterator[Chunk]:
        for indices in chunked(settings.record_count):
            rows = np.arange(len(indices))
            passable = np.empty((len(rows), *shape), bool)
            attempts = np.empty(len(rows), np.int32)
            fill(indices, passable, attempts, rows, 0)
            # In index order, so that a later record never displaces an earlier one.
            for row in rows if unique else ():
                while (key := np.packbits(passable[row]).tobytes()) in seen:
                    fill(indices, passable, attempts, rows[row : row + 1], int(attempts[row]) + 1)
                seen.add(key)
            extent = np.tile(np.array(shape, np.int16), (len(rows), 1))
            yield Chunk(ALL, {"passable": passable, "extent": extent, "attempt": attempts})

    return Build({"height": shape[0], "width": shape[1]}, chunks(), settings.record_count)
