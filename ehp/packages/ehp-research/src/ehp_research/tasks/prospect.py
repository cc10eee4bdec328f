"""Prospect: Routebind's queries, answered from the memory of an earlier walk instead of a map."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from pydantic import Field, NonNegativeFloat

from ehp_research.sampling import ALL
from ehp_research.tasks.environments import Environments
from ehp_research.tasks.route_scoring import baselines, score
from ehp_research.tasks.routebind import PARENTS, ROUTEBIND, RoutebindSettings, build_queries
from ehp_research.tasks.walks import random_walks, read_cells, seen_before
from ehp_sn.core.arrays import Arrays
from ehp_sn.core.random import record_seeds
from ehp_sn.definitions import Build, Task
from ehp_sn.errors import require
from ehp_sn.store.records import Chunk, Records

MEMORY = ("memory_origin", "memory_action", "memory_observation", "memory_mask")


class ProspectSettings(RoutebindSettings):
    memory_steps: int = Field(256, ge=1, le=20_000)
    straight_bias: NonNegativeFloat = 2.0


def build(settings: ProspectSettings, parents: Mapping[str, Records]) -> Build:
    """Under equal settings, the queries are Routebind's own, so the two can be compared."""
    queries = build_queries(settings, parents, Environments(parents))

    def remember(chunk: Chunk) -> Chunk:
        # Seeded by the environment alone, so a memory cannot depend on a query or its answer.
        entry = chunk.parents["field"]
        passable = chunk.arrays["passable"]
        seeds = record_seeds(settings.seed, "prospect/v1", ALL, entry, role="memory")
        position, action, mobile = random_walks(
            passable, seeds, settings.memory_steps, settings.straight_bias
        )
        memory = {
            "memory_origin": position[:, 0],
            "memory_action": action,
            "memory_observation": read_cells(chunk.arrays["symbols"], position),
            "memory_mask": mobile[:, None] | (np.arange(settings.memory_steps) == 0),
            "memory_entry_id": entry,
            "memory_coverage": (~seen_before(position)).sum(1) / passable.sum((1, 2)),
        }
        return dataclasses.replace(chunk, arrays=chunk.arrays | memory)

    return dataclasses.replace(queries, chunks=map(remember, queries.chunks))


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
