"""action-graph/v1: where each labelled action leads from each node."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ehp_sn.contracts.topology import INVALID
from ehp_sn.core.arrays import Array
from ehp_sn.errors import require


@dataclass(frozen=True, eq=False)
class ActionGraph:
    """`next_state` is [nodes, actions], with INVALID where an action is not possible.

    `coordinates` [nodes, 2] are each node's row and column in a plane, or NaN. `start` is a node
    or INVALID, and `is_goal` is [nodes].
    """

    contract: ClassVar[str] = "action-graph/v1"
    next_state: Array
    coordinates: Array
    start: int
    is_goal: Array

    def __post_init__(self) -> None:
        nodes = len(self.next_state)
        require(self.next_state.ndim == 2 and nodes, "next_state must be [nodes, actions].")
        ends = np.append(self.next_state, self.start)
        require(ends.min() >= INVALID and ends.max() < nodes, f"Nodes must be below {nodes}.")
        require((self.next_state != INVALID).any(1).all(), "Every node needs a way out.")
        shapes = (self.coordinates.shape, self.is_goal.shape)
        require(shapes == ((nodes, 2), (nodes,)), "Give coordinates and is_goal for every node.")

    @classmethod
    def from_record(cls, record: Mapping[str, Array], attributes: Mapping[str, Any]) -> Self:
        """Stored graphs share one size; `node_count` says how much of it is not padding."""
        nodes = slice(int(record["node_count"]))
        return cls(
            record["next_state"][nodes],
            record["coordinates"][nodes],
            int(record["start"]),
            record["is_goal"][nodes],
        )
