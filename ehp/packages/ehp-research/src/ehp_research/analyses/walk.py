"""A walk laid on a raster, which is what rate maps are drawn on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ehp_research.analyses import maps
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.settings import Tree
from ehp_sn.errors import require

MAX_SIDE = 256
# In node spacings. Every point of a hexagonal lattice's area is within 0.58 of a node.
REACH = 0.6


def _rasterise(coordinates: Array) -> tuple[Array, Any]:
    """A raster as fine as the nodes are dense, and each cell's weight on each node."""
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    spacing = np.median(KDTree(coordinates).query(coordinates, [2])[0])
    extent = np.ptp(coordinates, axis=0)
    message = f"The nodes must have distinct positions, within {MAX_SIDE} spacings of one another."
    require(extent.max() < MAX_SIDE * spacing, message, "incompatible_input")
    nodes = KDTree((coordinates - coordinates.min(0)) / spacing)
    shape = tuple((extent / spacing).round().astype(int) + 1)
    cells = np.indices(shape).reshape(2, -1).T
    distance, nearest = nodes.query(cells, [1, 2, 3, 4], distance_upper_bound=1)
    passable = distance[:, 0] <= REACH
    weight = (1 - distance).clip(min=0) * passable[:, None]
    cell, rank = np.nonzero(weight > 1e-6)
    spread = csr_array((weight[cell, rank], (cell, nearest[cell, rank])), (len(cells), nodes.n))
    return passable.reshape(shape), spread


@dataclass(frozen=True)
class Walk:
    """The position at each step, and which cells can be entered. See `maps.rate_maps`."""

    position: Array
    passable: Array
    spread: Any = None

    @classmethod
    def of(cls, arrays: Arrays, attributes: Tree, cases: list[int], steps: slice) -> Self:
        """These steps of an evaluation's cases in one world, one case after another."""
        position = arrays["cases/position"][cases, steps].ravel()
        world = attributes.get("corpus", {}).get("worlds", {}).get(attributes.get("split"))
        if world is None or world["is_raster"]:
            return cls(position, arrays["cases/passable"][cases[0]].astype(bool))
        message = "Rate maps need each node's position. Add the columns x and y to the world."
        require(world["coordinates"], message, "incompatible_input")
        return cls(position, *_rasterise(np.array(world["coordinates"])))

    @cached_property
    def walls(self) -> Array:
        return maps.wall_distances(self.passable)

    @cached_property
    def visits(self) -> Array:
        nothing = np.zeros((len(self.position), 1))
        return maps.rate_maps(nothing, self.position, self.passable.shape, self.spread)[1]

    def rate_maps(self, activity: Array, shift: int = 0, steps: slice = slice(None)) -> Array:
        """Shifting in time keeps each unit's own dynamics, and breaks only their tie to place."""
        position = np.roll(self.position, shift)[steps]
        return maps.rate_maps(activity[steps], position, self.passable.shape, self.spread)[0]

    def sample(self, rates: Array) -> Array:
        """The activity [steps, units] of units whose true maps are `rates`."""
        at_place = rates.reshape(len(rates), -1).T
        if self.spread is not None:
            at_place = (self.spread.T @ at_place) / self.spread.sum(0).clip(min=1e-9)[:, None]
        return at_place[self.position]
