"""A world as a value, made from edges or from a raster."""

import csv
import io
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ehp_sn.contracts import ActionGraph, Domain, RasterTopology
from ehp_sn.contracts.topology import INVALID
from ehp_sn.core.arrays import Array
from ehp_sn.errors import EhpError

# In the order of `ehp_sn.contracts.MOVES`.
COMPASS = ("up", "right", "down", "left")
MAX_NODES = 128 * 128
MAX_ACTIONS = 255
COLUMNS = ("from", "action", "to", "x", "y", "mark")


def refusal(message: str) -> EhpError:
    return EhpError("invalid_value", message)


def _require_one_spelling(names: Iterable[str]) -> None:
    """A slip would otherwise add a node or an action without a word."""
    first: dict[str, str] = {}
    for name in sorted(names):
        if (other := first.setdefault(name.casefold().rstrip("."), name)) != name:
            raise refusal(f"{other!r} and {name!r} are too alike. Spell them the same, or apart.")


@dataclass(frozen=True, eq=False)
class World:
    """Named nodes and actions over an `ActionGraph`. `passable` is the raster of a drawn world."""

    names: tuple[str, ...]
    actions: tuple[str, ...]
    graph: ActionGraph
    passable: Array | None = None

    def __repr__(self) -> str:
        return f"World({len(self.names)} nodes, actions {', '.join(self.actions)})"

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[tuple[Hashable, Hashable, Hashable]],
        *,
        positions: Mapping[Hashable, Sequence[float]] | None = None,
        start: Hashable | None = None,
        goals: Iterable[Hashable] = (),
    ) -> Self:
        """From (source, target, action), as NetworkX's `graph.edges(data="action")` gives them.

        `positions` gives each node's (x, y), which rate maps need.

            World.from_edges([("a", "b", "next"), ("b", "a", "back")], start="a")
        """
        leads_to: dict[tuple[str, str], str] = {}
        for edge in edges:
            source, target, action = ("" if part is None else str(part).strip() for part in edge)
            if not (source and target and action):
                raise refusal(f"The edge {edge} needs a source, a target and an action.")
            if leads_to.setdefault((source, action), target) != target:
                other = leads_to[source, action]
                raise refusal(
                    f"{action!r} leads from {source!r} to both {other!r} and {target!r}. "
                    "Give each of a node's edges its own action."
                )
        _require_one_spelling({*leads_to.values(), *(source for source, _ in leads_to)})
        _require_one_spelling({action for _, action in leads_to})
        # Sorted, so that the order of the edges changes nothing.
        names = sorted({source for source, _ in leads_to}, key=lambda name: (len(name), name))
        if dead_ends := set(leads_to.values()) - set(names):
            raise refusal(f"No action leaves {min(dead_ends)!r}. Add an edge from it.")
        used = {action for _, action in leads_to}
        actions = COMPASS if used <= set(COMPASS) else tuple(sorted(used))
        if not 2 <= len(names) <= MAX_NODES or len(actions) > MAX_ACTIONS:
            raise refusal(f"A world has 2 to {MAX_NODES} nodes and at most {MAX_ACTIONS} actions.")
        number = {name: index for index, name in enumerate(names)}

        def node(name: Hashable) -> int:
            if str(name).strip() not in number:
                raise refusal(f"{name!r} is on no edge. Check its spelling.")
            return number[str(name).strip()]

        next_state = np.full((len(names), len(actions)), INVALID)
        for (source, action), target in leads_to.items():
            next_state[number[source], actions.index(action)] = number[target]
        coordinates = np.full((len(names), 2), np.nan)
        for name, (x, y) in (positions or {}).items():
            coordinates[node(name)] = -y, x
        if positions and not (placed := np.isfinite(coordinates).all(1)).all():
            raise refusal(f"{names[placed.argmin()]!r} has no position. Place every node, or none.")
        is_goal = np.isin(np.arange(len(names)), list(map(node, goals)))
        first = INVALID if start is None else node(start)
        return cls(tuple(names), actions, ActionGraph(next_state, coordinates, first, is_goal))

    @classmethod
    def from_raster(cls, passable: Array, is_start: Array, is_goal: Array) -> Self:
        """From three boolean arrays [height, width]. The actions are up, right, down and left."""
        cells = np.argwhere(passable)
        next_state = RasterTopology(Domain(*passable.shape), passable.ravel()).next_state
        start = int(is_start[passable].argmax()) if is_start.any() else INVALID
        graph = ActionGraph(next_state, cells.astype(float), start, is_goal[passable])
        return cls(tuple(f"{row},{column}" for row, column in cells), COMPASS, graph, passable)

    def _marks(self) -> list[list[str]]:
        return [
            ["start"] * (node == self.graph.start) + ["goal"] * bool(is_goal)
            for node, is_goal in enumerate(self.graph.is_goal)
        ]

    def to_text(self) -> str:
        """The drawing or the table of edges that `parse_world` reads."""
        if self.passable is not None:
            drawing = np.full(self.passable.shape, "#")
            drawing[self.passable] = [(marks or ".")[0][0].upper() for marks in self._marks()]
            return "\n".join(map("".join, drawing))
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        table.writerow(COLUMNS)
        for node, marks in enumerate(self._marks()):
            row, column = self.graph.coordinates[node].tolist()
            place = ("", "") if np.isnan(row) else (column, -row)
            for action, target in zip(self.actions, self.graph.next_state[node], strict=True):
                if target != INVALID:
                    edge = (self.names[node], action, self.names[target])
                    table.writerow((*edge, *place, " ".join(marks)))
        return text.getvalue()

    def overrides(self) -> dict[str, str]:
        """The setting that puts this world into any experiment with a substrate called `world`.

        reproduce("world-tem-t", overrides=world.overrides())
        """
        return {"experiment.substrates.world.text": self.to_text()}
