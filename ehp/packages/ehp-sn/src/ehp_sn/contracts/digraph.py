"""simple-digraph/v1: labelled nodes and sorted edges. Cycles are legal."""

import graphlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ehp_sn.core.arrays import Array
from ehp_sn.errors import require


@dataclass(frozen=True)
class SimpleDigraph:
    """Equality is by labels, not isomorphism."""

    contract: ClassVar[str] = "simple-digraph/v1"
    node_count: int
    edges: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        require(self.node_count >= 1, "A graph needs at least one node.")
        inside = all(0 <= node < self.node_count for edge in self.edges for node in edge)
        require(inside, f"Edge ends must be at least 0 and below {self.node_count}.")
        require(all(a != b for a, b in self.edges), "An edge must not join a node to itself.")
        ordered = list(self.edges) == sorted(set(self.edges))
        require(ordered, "Edges must be sorted and appear once each.")

    @classmethod
    def from_record(cls, record: Mapping[str, Array], attributes: Mapping[str, Any]) -> Self:
        edges = np.argwhere(record["adjacency"]).tolist()
        return cls(int(record["node_count"]), tuple((a, b) for a, b in edges))

    @property
    def acyclic(self) -> bool:
        sorter = graphlib.TopologicalSorter[int]()
        for a, b in self.edges:
            sorter.add(b, a)
        try:
            sorter.prepare()
        except graphlib.CycleError:
            return False
        return True
