"""Arena: walk through a new environment, and say which symbol is at each cell before seeing it."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field, NonNegativeFloat

from ehp_research.tasks.environments import CaseSettings, Environments, ratio
from ehp_research.tasks.walks import NO_ACTION, random_walks, read_cells, seen_before
from ehp_sn.contracts import CategoricalField, RasterTopology
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.settings import Tree
from ehp_sn.definitions import Build, LeakProbe, Metrics, Task
from ehp_sn.store.records import Records


class ArenaSettings(CaseSettings):
    steps: int = Field(128, ge=2, le=20_000)
    straight_bias: NonNegativeFloat = 0.0


def build(settings: ArenaSettings, parents: Mapping[str, Records]) -> Build:
    environments = Environments(parents)

    def propose(world: Arrays, seeds: Array) -> tuple[Arrays, Array]:
        position, action, mobile = random_walks(
            world["passable"], seeds, settings.steps, settings.straight_bias
        )
        is_revisit = seen_before(position)
        # A destination and the action that arrived there name one directed edge.
        known_edge = seen_before(position.astype(np.int32) * (NO_ACTION + 1) + action)
        cases = {
            "observation": read_cells(world["symbols"], position),
            "action": action,
            "position": position,
            "is_revisit": is_revisit,
            "is_zero_shot": is_revisit & ~known_edge,
            "passable": world["passable"],
            "symbols": world["symbols"],
        }
        return cases, mobile

    chunks = environments.cases(settings, "arena/v1", propose, "Use connected topologies")
    attributes = environments.attributes | {"actions": NO_ACTION, "steps": settings.steps}
    return Build(attributes, chunks, sum(settings.counts.values()))


def step_kinds(cases: Arrays) -> Arrays:
    """A zero-shot step takes a new edge to a visited cell, so only a map can predict it."""
    revisit = cases["is_revisit"]
    return {"zero_shot": cases["is_zero_shot"], "revisit": revisit, "first_visit": ~revisit}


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
    {"topology": RasterTopology.contract, "field": CategoricalField.contract},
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
    must_match=("vocabulary", "symbols"),
    audit=audit,
    leak_probe=LeakProbe(
        change_the_future,
        "a prediction changed with the symbol that it predicts, or with a later one. Let step t "
        "use the actions up to t, and only the observations before t.",
    ),
)
