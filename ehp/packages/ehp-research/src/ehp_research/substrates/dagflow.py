"""Dagflow: acyclic graphs in which every node reaches one terminal."""

import hashlib
from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ehp_research.sampling import Budget, Probability, SplitCounts, exhausted, uniforms
from ehp_sn.contracts import SimpleDigraph
from ehp_sn.core.arrays import Array
from ehp_sn.core.random import record_seeds
from ehp_sn.definitions import Build, Substrate
from ehp_sn.store.records import Chunk, chunked


class DagflowSettings(SplitCounts):
    node_count: int = Field(16, ge=1, le=256)
    # Above node_count, each graph's size is drawn from that range.
    max_node_count: int = Field(0, ge=0, le=256)
    additional_edge_probability: Probability = 0.1
    attempt_budget: Budget = 200

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if 0 < self.max_node_count < self.node_count:
            raise ValueError("max_node_count must be 0 or at least node_count")
        return self


def _draw(settings: DagflowSettings, size: int, seed: Array) -> tuple[int, Array]:
    draws = uniforms(seed, (size + 3) * size).reshape(-1, size)
    nodes = settings.node_count + int(draws[-1, 0] * (size - settings.node_count + 1))
    forward = np.triu(draws[:nodes, :nodes] < settings.additional_edge_probability, 1)
    early = np.arange(nodes - 1)
    forward[early, early + 1 + (draws[-2, : nodes - 1] * (nodes - 1 - early)).astype(int)] = True
    labels = draws[-3, :nodes].argsort(kind="stable")
    adjacency = np.zeros((size, size), bool)
    adjacency[np.ix_(labels, labels)] = forward
    return nodes, adjacency


def build(settings: DagflowSettings) -> Build:
    size = max(settings.node_count, settings.max_node_count)
    seen = set[bytes]()
    splits = list(settings.counts)

    def unique(split: str, index: int) -> tuple[int, Array]:
        for attempt in range(settings.attempt_budget):
            seed = record_seeds(settings.seed, "dagflow/v1", split, np.array([index]), attempt)
            nodes, adjacency = _draw(settings, size, seed)
            key = hashlib.sha256(adjacency.tobytes()).digest()
            # A graph's content decides its split, so no split's count can affect another's graphs.
            if key not in seen and splits[int.from_bytes(key) % len(splits)] == split:
                seen.add(key)
                return nodes, adjacency
        raise exhausted(f"new {split} graph", settings.attempt_budget, "Use more nodes")

    def chunks() -> Iterator[Chunk]:
        for split, count in settings.counts.items():
            for indices in chunked(count):
                nodes, graphs = zip(*(unique(split, index) for index in indices), strict=True)
                arrays = {"node_count": np.array(nodes, np.int16), "adjacency": np.stack(graphs)}
                yield Chunk(split, arrays)

    return Build({"max_node_count": size}, chunks(), sum(settings.counts.values()))


DAGFLOW = Substrate(
    "substrate:dagflow/v1",
    "Directed acyclic graphs with a single terminal",
    DagflowSettings,
    SimpleDigraph.contract,
    lambda _: "single-terminal",
    build,
)
