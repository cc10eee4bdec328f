"""Worlds that need no file."""

import itertools
import math
from collections.abc import Hashable

import numpy as np

from ehp_research.worlds.world import MAX_ACTIONS, MAX_NODES, World, refusal

# A line of n nodes has 2 (n - 1) actions.
MAX_LINE = MAX_ACTIONS // 2 + 1
MAX_GENERATIONS = int(math.log2(MAX_NODES))


def square(side: int) -> World:
    """An open arena of side × side cells."""
    nowhere = np.zeros((side, side), bool)
    return World.from_raster(~nowhere, nowhere, nowhere)


def hexagonal(side: int) -> World:
    """Rows of `side` nodes, each with up to six neighbours, that fill a square."""
    height = math.sqrt(3) / 2
    rows = min(round(side / height), MAX_NODES // side)
    # In half steps, so that alternate rows are offset by one.
    cells = {(row, 2 * k + row % 2) for row, k in itertools.product(range(rows), range(side))}
    steps = {
        "east": (0, 2), "north-east": (-1, 1), "north-west": (-1, -1),
        "west": (0, -2), "south-west": (1, -1), "south-east": (1, 1),
    }  # fmt: skip
    edges = [
        ((row, half), (row + down, half + across), action)
        for row, half in cells
        for action, (down, across) in steps.items()
        if (row + down, half + across) in cells
    ]
    positions: dict[Hashable, tuple[float, float]] = {
        (row, half): (half / 2, -row * height) for row, half in cells
    }
    return World.from_edges(edges, positions=positions)


def line(length: int) -> World:
    """Ranked items, with one action for each signed jump: transitive inference."""
    if length > MAX_LINE:
        raise refusal(f"A line has at most {MAX_LINE} nodes, since every jump is an action.")
    pairs = itertools.permutations(range(length), 2)
    edges = [(source, target, f"{target - source:+d}") for source, target in pairs]
    return World.from_edges(edges, positions={node: (node, 0) for node in range(length)})


def family_tree(generations: int) -> World:
    """Everyone has two children. The ten relations are those of TEM's social hierarchy."""
    if generations > MAX_GENERATIONS:
        raise refusal(f"A family tree has at most {MAX_GENERATIONS} generations.")
    people = range(1, 2**generations)
    edges: list[tuple[int, int, str]] = []
    # Person n's children are 2n and 2n + 1, so n ^ 1 is n's sibling.
    for person in people:
        sibling = person ^ 1
        uncle = (person // 2) ^ 1 if person > 3 else 0
        relatives = {
            "parent": person // 2,
            "grandparent": person // 4,
            "sibling": sibling,
            "uncle": uncle,
            **{f"child {k + 1}": 2 * person + k for k in (0, 1)},
            **{f"nephew {k + 1}": 2 * sibling + k for k in (0, 1) if sibling},
            **{f"cousin {k + 1}": 2 * uncle + k for k in (0, 1) if uncle},
        }
        edges += [(person, other, name) for name, other in relatives.items() if other in people]
    positions: dict[Hashable, tuple[float, float]] = {}
    for person in people:
        depth = person.bit_length() - 1
        positions[person] = ((person - 2**depth + 0.5) * 2 ** (generations - 1 - depth), -depth)
    return World.from_edges(edges, positions=positions)
