"""Routebind: reach a goal symbol, accepting symbols on the way as a hidden law allows."""

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from ehp_research.sampling import Budget, pick, uniforms
from ehp_research.tasks.environments import CaseSettings, Environments
from ehp_research.tasks.near_copies import drop_near_copies
from ehp_research.tasks.route_scoring import baselines, score
from ehp_sn.contracts import CategoricalField, RasterTopology, SimpleDigraph
from ehp_sn.core.arrays import Array, Arrays, take
from ehp_sn.core.random import Seed, derive_seed
from ehp_sn.definitions import Build, Task
from ehp_sn.errors import require
from ehp_sn.store.records import Records

PARENTS = {
    "topology": RasterTopology.contract,
    "field": CategoricalField.contract,
    "law": SimpleDigraph.contract,
}


class RoutebindSettings(CaseSettings):
    # One training graph is the law for every split, under a permutation of the symbols.
    law_index: NonNegativeInt = 0
    law_seed: Seed = 0
    # At 2, the law never lets a route go straight from the start's symbol to the goal's.
    min_acceptances: PositiveInt = 2
    max_cost: int = Field(16, ge=1, le=1000)
    space_discount: float = Field(0.95, gt=0, lt=1)
    semantic_discount: float = Field(0.8, gt=0, lt=1)


class HardRoutebindSettings(RoutebindSettings):
    """Version 2: routes too long and too particular to be found by wandering."""

    min_acceptances: PositiveInt = 3
    # In moves.
    min_cost: PositiveInt = 8
    # A validation or test layout differs from every training layout in at least so many cells.
    min_layout_distance: NonNegativeInt = 4
    attempt_budget: Budget = 10_000


def _law(settings: RoutebindSettings, graphs: Records, symbols: int) -> Array:
    stored = graphs.load("train")
    message = f"law_index must be below {graphs.splits['train']}, the number of training graphs."
    require(settings.law_index < graphs.splits["train"], message, "invalid_value")
    record = take(stored, settings.law_index)
    graph = SimpleDigraph.from_record(record, graphs.attributes)
    message = f"The law must be acyclic, with one node for each of the {symbols} symbols."
    require(graph.node_count == symbols and graph.acyclic, message, "incompatible_input")
    seed = np.array([derive_seed(settings.law_seed, "routebind-law/v1")], np.uint64)
    node = uniforms(seed, symbols)[0].argsort(kind="stable")
    return record["adjacency"][np.ix_(node, node)]


def _distant_pairs(law: Array, acceptances: int) -> Array:
    """[start symbol, goal symbol]: whether the law joins them, and only by so many acceptances."""
    stays_or_steps = law | np.eye(len(law), dtype=bool)
    nearer = np.linalg.matrix_power(stays_or_steps, acceptances - 1)
    pairs = np.linalg.matrix_power(stays_or_steps, len(law)) & ~nearer
    message = f"No two symbols are {acceptances} steps apart in this law. Lower min_acceptances."
    require(pairs.any(), f"{message} Or use a law with fewer edges.", "incompatible_input")
    return pairs


def build_queries(
    settings: RoutebindSettings,
    parents: Mapping[str, Records],
    usable: Callable[[Arrays], Array] = lambda world: world["passable"],
) -> Build:
    """Starts and target routes keep to the `usable` cells of each environment."""
    from ehp_research.kernels.routes import NEVER, solve

    environments = Environments(parents)
    kinds = environments.attributes["symbols"]
    law = _law(settings, parents["law"], kinds)
    protocol = "routebind/v1"
    remedy = "Lower min_acceptances, raise max_cost"
    pairs = ~np.eye(kinds, dtype=bool)
    min_cost = 0
    if isinstance(settings, HardRoutebindSettings):
        protocol = "routebind/v2"
        remedy = "Lower min_cost or min_acceptances, raise max_cost"
        pairs = _distant_pairs(law, settings.min_acceptances)
        min_cost = settings.min_cost
        held_out = [split for split in ("validation", "test") if settings.counts[split]]
        drop_near_copies(environments, settings.min_layout_distance, held_out)

    def propose(world: Arrays, seeds: Array) -> tuple[Arrays, Array]:
        passable = world["passable"]
        symbols = world["symbols"]
        known = usable(world)
        draws = uniforms(seeds, 2)
        count = len(seeds)
        shape = passable.shape
        may_start = (known & np.isin(symbols, pairs.nonzero()[0])).reshape(count, -1)
        starts = pick(may_start, draws[:, 0])
        own = symbols.reshape(count, -1)[np.arange(count), starts]
        goals = pick(pairs[own], draws[:, 1])
        cost, moves, accepted = solve(known, symbols, law, starts, goals, settings.max_cost)
        # Two equally bright waypoints would leave the decoder no way to order them.
        ranks = np.sort(accepted, 1)
        distinct = ((ranks[:, 1:] != ranks[:, :-1]) | (ranks[:, 1:] == NEVER)).all(1)
        enough = (ranks != NEVER).sum(1) >= settings.min_acceptances

        def field(exponent: Array, discount: float) -> Array:
            return (
                np.where(exponent == NEVER, 0, discount**exponent).astype(np.float32).reshape(shape)
            )

        cases = {
            "passable": passable,
            "symbols": symbols,
            "start_flag": (np.arange(passable[0].size) == starts[:, None]).reshape(shape),
            "goal_flag": symbols == goals[:, None, None],
            "goal_symbol": goals.astype(np.uint8),
            "target_trajectory": field(moves, settings.space_discount),
            "target_waypoint": field(accepted, settings.semantic_discount),
            "optimal_cost": cost,
        }
        return cases, may_start.any(1) & distinct & enough & (cost >= min_cost)

    attributes = environments.attributes | {
        "law": np.argwhere(law).tolist(),
        # Half of the smallest possible target.
        "trajectory_threshold": settings.space_discount**settings.max_cost / 2,
        "waypoint_threshold": settings.semantic_discount ** min(kinds - 1, settings.max_cost) / 2,
    }
    chunks = environments.cases(settings, protocol, propose, remedy)
    return Build(attributes, chunks, sum(settings.counts.values()))


ROUTEBIND = Task(
    "task:routebind/v1",
    "Find the cheapest route to a symbol under a hidden law of symbol order",
    RoutebindSettings,
    PARENTS,
    {
        "passable": "input",
        "symbols": "input",
        "start_flag": "input",
        "goal_flag": "input",
        "goal_symbol": "metadata",
        "target_trajectory": "target",
        "target_waypoint": "target",
        "optimal_cost": "privileged",
    },
    build_queries,
    score,
    baselines,
    must_match=("vocabulary", "symbols", "law"),
)
HARD_ROUTEBIND = dataclasses.replace(
    ROUTEBIND,
    ref="task:routebind/v2",
    description="Find a long route under a hidden law, in a layout unlike any trained on",
    settings=HardRoutebindSettings,
)
