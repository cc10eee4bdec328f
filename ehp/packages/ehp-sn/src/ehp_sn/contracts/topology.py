"""raster-topology/v1: which positions can be entered. Moves are four-neighbour and cost 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ehp_sn.contracts.domain import Domain
from ehp_sn.core.arrays import Array
from ehp_sn.errors import require

# (row, column) offsets of the actions up, right, down and left.
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))
INVALID = -1


@dataclass(frozen=True, eq=False)
class RasterTopology:
    """States number the passable positions row by row. Everything else is derived."""

    contract: ClassVar[str] = "raster-topology/v1"
    extent: Domain
    passable: Array

    def __post_init__(self) -> None:
        shape = self.passable.shape
        kind = self.passable.dtype
        message = f"passable must be {self.extent.size} booleans, not {shape} of {kind}."
        require(shape == (self.extent.size,) and kind == np.bool_, message)
        require(self.passable.any(), "A topology needs at least one passable position.")

    @classmethod
    def from_record(cls, record: Mapping[str, Array], attributes: Mapping[str, Any]) -> Self:
        """Stored rasters share one canvas; `extent` says how much of it is not padding."""
        extent = Domain(*record["extent"].tolist())
        inside = record["passable"][: extent.height, : extent.width]
        require(inside.sum() == record["passable"].sum(), "Padding must not be passable.")
        return cls(extent, inside.ravel())

    @cached_property
    def state_to_position(self) -> Array:
        return np.flatnonzero(self.passable)

    @cached_property
    def position_to_state(self) -> Array:
        return np.where(self.passable, self.passable.cumsum() - 1, INVALID)

    @cached_property
    def next_state(self) -> Array:
        """[states, 4]: where each action leads, or INVALID."""
        states = self.position_to_state.reshape(self.extent.shape)
        padded = np.pad(states, 1, constant_values=INVALID)
        rows, columns = np.divmod(self.state_to_position, self.extent.width)
        return np.stack([padded[rows + 1 + r, columns + 1 + c] for r, c in MOVES], 1)

    @cached_property
    def component_count(self) -> int:
        from scipy import ndimage

        labelled: Any = ndimage.label(self.passable.reshape(self.extent.shape))
        return int(labelled[1])

    @property
    def connected(self) -> bool:
        return self.component_count == 1
