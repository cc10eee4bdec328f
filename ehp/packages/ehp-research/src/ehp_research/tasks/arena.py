"""Arena: walk through a new environment, and say which symbol is at each cell before seeing it."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from ehp_research.sampling import uniforms
from ehp_research.tasks.environments import CaseSettings, Environments, ratio
from ehp_research.tasks.graph_environments import Canvas, world_attributes
from ehp_research.tasks.walks import (
    NO_ACTION,
    middle_nodes,
    random_walks,
    read_cells,
    seen_before,
    walk_graphs,
)
from ehp_sn.contracts import ActionGraph, CategoricalField, RasterTopology
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.random import record_seeds
from ehp_sn.core.settings import Tree
from ehp_sn.definitions import Build, LeakProbe, Metrics, Task
from ehp_sn.errors import require
from ehp_sn.store.records import Chunk, Records, chunked


class ArenaSettings(CaseSettings):
    steps: int = Field(128, ge=2, le=20_000)
    straight_bias: NonNegativeFloat = 0.0
    # `marked` is a world's own start or, if it has none, a random one.
    start: Literal["marked", "random", "middle"] = "marked"
    # For rasters: whether test environments have new walls, or the same walls and new symbols.
    split_by: Literal["walls", "symbols"] = "walls"
    # For a world, which takes no field: the number of symbols to draw from.
    symbols: int = Field(45, ge=2, le=256)


def _cases(passable: Array, symbols: Array, position: Array, action: Array) -> Arrays:
    source = _sources(position)
    is_revisit = seen_before(position)
    # A node and the action taken there name one directed edge.
    known_edge = seen_before(source * 256 + action)
    return {
        "observation": read_cells(symbols, position),
        "action": action,
        "position": position,
        "is_revisit": is_revisit,
        # Staying in place needs no map.
        "is_zero_shot": is_revisit & ~known_edge & (source != position),
        "passable": passable,
        "symbols": symbols,
    }


def _sources(position: Array) -> Array:
    """Where each step came from. The first came from itself."""
    return np.concatenate([position[:, :1], position[:, :-1]], 1).astype(np.int64)


def _build_on_rasters(settings: ArenaSettings, parents: Mapping[str, Records]) -> Build:
    message = "Arena on rasters needs symbols. Give --parent field=REF."
    require("field" in parents, message, "resource_unbound")
    environments = Environments(parents, by_symbols=settings.split_by == "symbols")

    def propose(world: Arrays, seeds: Array) -> tuple[Arrays, Array]:
        passable = world["passable"]
        position, action, mobile = random_walks(
            passable, seeds, settings.steps, settings.straight_bias, settings.start == "middle"
        )
        return _cases(passable, world["symbols"], position, action), mobile

    chunks = environments.cases(settings, "arena/v1", propose, "Use connected topologies")
    attributes = environments.attributes | {"actions": NO_ACTION, "steps": settings.steps}
    return Build(attributes, chunks, sum(settings.counts.values()))


def _starts(graph: ActionGraph, start: str, draws: Array) -> Array:
    nodes = len(graph.next_state)
    if start == "middle":
        middle = middle_nodes(np.ones((1, nodes), bool), np.nan_to_num(graph.coordinates))
        return middle.repeat(len(draws))
    if start == "marked" and graph.start >= 0:
        return np.full(len(draws), graph.start)
    return (draws * nodes).astype(int)


def _build_in_world(settings: ArenaSettings, parents: Mapping[str, Records]) -> Build:
    message = "A world draws its own symbols. Leave out the field, and set task.symbols."
    require("field" not in parents, message, "incompatible_input")
    world = parents["topology"]
    canvases = {split: Canvas(world, split) for split, count in settings.counts.items() if count}
    require(canvases, "The build made no records. Ask for at least one.", "invalid_value")

    def chunk(split: str, indices: Array) -> Chunk:
        canvas = canvases[split]
        count = len(indices)
        draws = uniforms(record_seeds(settings.seed, "arena/v1", split, indices), settings.steps)
        table = canvas.graph.next_state
        starts = _starts(canvas.graph, settings.start, draws[:, 0])
        nodes, action = walk_graphs(
            np.broadcast_to(table, (count, *table.shape)), starts, draws, settings.straight_bias
        )
        symbols = canvas.draw_symbols(
            settings.seed, split, indices, settings.symbols, settings.attempt_budget
        )
        passable = np.broadcast_to(canvas.passable, symbols.shape)
        cases = _cases(passable, symbols, canvas.cells[nodes].astype(np.int16), action)
        return Chunk(split, cases, {"topology": np.zeros(count, int)})

    counts = settings.counts
    chunks = (chunk(split, indices) for split in canvases for indices in chunked(counts[split]))
    attributes = {"symbols": settings.symbols, "vocabulary": "symbols", "steps": settings.steps}
    return Build(world_attributes(world, canvases) | attributes, chunks, sum(counts.values()))


def build(settings: ArenaSettings, parents: Mapping[str, Records]) -> Build:
    if parents["topology"].attributes["contract"] == ActionGraph.contract:
        return _build_in_world(settings, parents)
    return _build_on_rasters(settings, parents)


def step_kinds(cases: Arrays) -> Arrays:
    """A zero-shot step takes a new edge to a visited node. It is a novel edge if the walk has not
    crossed between the two nodes in either direction, so that only a map can predict it."""
    position = cases["position"]
    source = _sources(position)
    crossed = seen_before(np.minimum(source, position) << 16 | np.maximum(source, position))
    return {
        "zero_shot": cases["is_zero_shot"],
        "novel_edge": cases["is_zero_shot"] & ~crossed,
        "revisit": cases["is_revisit"],
        "first_visit": ~cases["is_revisit"],
    }


def _accuracies(cases: Arrays, right: Array) -> Metrics:
    kinds = step_kinds(cases).items()
    rates = {f"{name}_accuracy": ratio(right[steps].sum(), steps.sum()) for name, steps in kinds}
    return rates | {"accuracy": float(right.mean())}


def score(cases: Arrays, answer: Arrays, attributes: Tree) -> Metrics:
    counts = {f"{name}_steps": int(steps.sum()) for name, steps in step_kinds(cases).items()}
    return _accuracies(cases, answer["observation"] == cases["observation"]) | counts


def agents(cases: Arrays, symbols: int) -> Arrays:
    """Each agent's chance of being right at each step. Where it knows nothing, it guesses."""
    revisit = cases["is_revisit"]
    knows = {
        "node_agent": revisit,
        "undo_agent": revisit & ~step_kinds(cases)["novel_edge"],
        "edge_agent": revisit & ~cases["is_zero_shot"],
        "chance": np.zeros_like(revisit),
    }
    return {name: np.where(known, 1.0, 1 / symbols) for name, known in knows.items()}


def baselines(cases: Arrays, attributes: Tree) -> dict[str, Metrics]:
    return {k: _accuracies(cases, v) for k, v in agents(cases, attributes["symbols"]).items()}


def audit(cases: Arrays, metrics: Metrics) -> list[str]:
    """On first visits, nothing honest beats always naming the commonest symbol."""
    symbols = cases["observation"][~cases["is_revisit"]]
    # Hoeffding's bound: chance alone exceeds this margin less than once in a million times.
    ceiling = np.bincount(symbols).max() / len(symbols) + (7 / len(symbols)) ** 0.5
    if (metrics["first_visit_accuracy"] or 0) <= ceiling:
        return []
    return [
        "first_visit_accuracy is above chance, so the answer leaks. Predict each step before "
        "reading its observation."
    ]


def change_the_future(cases: Arrays, attributes: Tree) -> tuple[Arrays, Arrays]:
    """Other symbols from some step on. No prediction up to and including that step may change."""
    observation = cases["observation"]
    symbols = attributes["symbols"]
    count, steps = observation.shape
    # From the end backwards, so that even a single case is checked along its whole walk.
    cut = np.linspace(steps - 1, 0, count).round()[:, None]
    step = np.arange(steps)
    shift = 1 + np.arange(count)[:, None] % max(symbols - 1, 1)
    other = np.where(step >= cut, (observation + shift) % symbols, observation)
    return {"observation": other.astype(observation.dtype)}, {"observation": step <= cut}


ARENA = Task(
    "task:arena/v1",
    "Predict the symbol at each step of a walk through a new environment",
    ArenaSettings,
    {
        "topology": (RasterTopology.contract, ActionGraph.contract),
        "field": (CategoricalField.contract, None),
    },
    {
        "observation": "input",
        "action": "input",
        "position": "privileged",
        "is_revisit": "privileged",
        "is_zero_shot": "privileged",
        "passable": "privileged",
        "symbols": "privileged",
    },
    build,
    score,
    baselines,
    must_match=("vocabulary", "symbols", "actions", "action_names"),
    audit=audit,
    leak_probe=LeakProbe(
        change_the_future,
        "a prediction changed with the symbol that it predicts, or with a later one. Let step t "
        "use the actions up to t, and only the observations before t.",
    ),
)
