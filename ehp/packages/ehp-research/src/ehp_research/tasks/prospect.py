"""Prospect: Routebind's queries, answered from the memory of an earlier walk instead of a map."""

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np
from pydantic import Field, NonNegativeFloat

from ehp_research.sampling import ALL
from ehp_research.tasks.environments import orbit_keys
from ehp_research.tasks.route_scoring import baselines, score
from ehp_research.tasks.routebind import (
    PARENTS,
    ROUTEBIND,
    HardRoutebindSettings,
    RoutebindSettings,
    build_queries,
)
from ehp_research.tasks.walks import random_walks, read_cells
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.random import record_seeds
from ehp_sn.definitions import Build, Task
from ehp_sn.errors import require
from ehp_sn.store.records import Chunk, Records

MEMORY = ("memory_origin", "memory_action", "memory_observation", "memory_mask")


class ProspectSettings(RoutebindSettings):
    memory_steps: int = Field(256, ge=1, le=20_000)
    straight_bias: NonNegativeFloat = 2.0


class PartialProspectSettings(HardRoutebindSettings):
    """Version 2: the walk sees only part of the map."""

    memory_steps: int = Field(64, ge=1, le=20_000)
    straight_bias: NonNegativeFloat = 2.0


def _walk(cases: Arrays, seeds: Array, steps: int, straight_bias: float) -> tuple[Arrays, Array]:
    """The memory's channels, and which cells it saw: [cases, height, width]."""
    passable = cases["passable"]
    position, action, mobile = random_walks(passable, seeds, steps, straight_bias)
    seen = np.zeros((len(passable), passable[0].size), bool)
    np.put_along_axis(seen, position, True, 1)
    memory = {
        "memory_origin": position[:, 0],
        "memory_action": action,
        "memory_observation": read_cells(cases["symbols"], position),
        "memory_mask": mobile[:, None] | (np.arange(steps) == 0),
        "memory_coverage": seen.sum(1) / passable.sum((1, 2)),
    }
    return memory, seen.reshape(passable.shape)


def _remembering(queries: Build, memory_of: Callable[[Chunk], Arrays]) -> Build:
    def remember(chunk: Chunk) -> Chunk:
        memory = memory_of(chunk) | {"memory_entry_id": chunk.parents["field"]}
        return dataclasses.replace(chunk, arrays=chunk.arrays | memory)

    return dataclasses.replace(queries, chunks=map(remember, queries.chunks))


def build(settings: ProspectSettings, parents: Mapping[str, Records]) -> Build:
    """Under equal settings, the queries are Routebind's own, so the two can be compared."""

    def memory_of(chunk: Chunk) -> Arrays:
        # Seeded by the environment alone, so a memory cannot depend on a query or its answer.
        environment = chunk.parents["field"]
        seeds = record_seeds(settings.seed, "prospect/v1", ALL, environment, role="memory")
        return _walk(chunk.arrays, seeds, settings.memory_steps, settings.straight_bias)[0]

    return _remembering(build_queries(settings, parents), memory_of)


def build_partial(settings: PartialProspectSettings, parents: Mapping[str, Records]) -> Build:
    """The target is the cheapest route through cells that the walk saw, so it can be known."""

    def walk(cases: Arrays) -> tuple[Arrays, Array]:
        # Seeded by the environment's symbols, so the memory is fixed before any query is drawn.
        environment = orbit_keys(cases["symbols"])
        seeds = record_seeds(settings.seed, "prospect/v2", ALL, environment, role="memory")
        return _walk(cases, seeds, settings.memory_steps, settings.straight_bias)

    queries = build_queries(settings, parents, lambda world: walk(world)[1])
    return _remembering(queries, lambda chunk: walk(chunk.arrays)[0])


def zeroed_memory(cases: Arrays) -> Arrays:
    return {name: np.zeros_like(cases[name]) for name in MEMORY}


def wrong_memory(cases: Arrays) -> Arrays:
    """Give every case the memory of a different environment."""
    _, first, entry = np.unique(cases["memory_entry_id"], return_index=True, return_inverse=True)
    message = "The wrong-memory control needs cases from two environments. Evaluate more cases."
    require(len(first) > 1, message, "incompatible_input")
    return {name: cases[name][first[(entry + 1) % len(first)]] for name in MEMORY}


PROSPECT = Task(
    "task:prospect/v1",
    "Routebind from the memory of an exploration walk",
    ProspectSettings,
    PARENTS,
    {
        **ROUTEBIND.channels,
        **dict.fromkeys(("passable", "symbols", "goal_flag"), "privileged"),
        **dict.fromkeys(("goal_symbol", *MEMORY), "input"),
        **dict.fromkeys(("memory_entry_id", "memory_coverage"), "metadata"),
    },
    build,
    score,
    baselines,
    {"zeroed_memory": zeroed_memory, "wrong_memory": wrong_memory},
    ROUTEBIND.must_match,
)
PARTIAL_PROSPECT = dataclasses.replace(
    PROSPECT,
    ref="task:prospect/v2",
    description="Long routes under a hidden law, from a walk that saw part of the map",
    settings=PartialProspectSettings,
    build=build_partial,
)
