"""Routebind: reach a goal symbol, accepting symbols on the way as a hidden law allows."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from ehp_research.sampling import pick, uniforms
from ehp_research.tasks.environments import CaseSettings, Environments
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


def build_queries(
    settings: RoutebindSettings, parents: Mapping[str, Records], environments: Environments
) -> Build:
    from ehp_research.kernels.routes import NEVER, solve

    kinds = environments.attributes["symbols"]
    law = _law(settings, parents["law"], kinds)

    def propose(world: Arrays, seeds: Array) -> tuple[Arrays, Array]:
        passable = world["passable"]
        symbols = world["symbols"]
        draws = uniforms(seeds, 2)
        count = len(seeds)
        shape = passable.shape
        starts = pick(passable.reshape(count, -1), draws[:, 0])
        own = symbols.reshape(count, -1)[np.arange(count), starts]
        goals = pick(np.arange(kinds) != own[:, None], draws[:, 1])
        cost, moves, accepted = solve(passable, symbols, law, starts, goals, settings.max_cost)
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
        return cases, distinct & enough

    attributes = environments.attributes | {
        "law": np.argwhere(law).tolist(),
        # Half of the smallest possible target.
        "trajectory_threshold": settings.space_discount**settings.max_cost / 2,
        "waypoint_threshold": settings.semantic_discount ** min(kinds - 1, settings.max_cost) / 2,
    }
    remedy = "Lower min_acceptances, raise max_cost"
    chunks = environments.cases(settings, "routebind/v1", propose, remedy)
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
    lambda settings, parents: build_queries(settings, parents, Environments(parents)),
    score,
    baselines,
    must_match=("vocabulary", "symbols", "law"),
)
