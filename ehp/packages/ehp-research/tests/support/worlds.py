"""Tiny substrates and corpora, built through the public API."""

import numpy as np

from ehp_sn import Records, build_corpus, build_substrate
from ehp_sn.core.arrays import take
from ehp_sn.core.settings import flatten


def substrate(root, name, **settings):
    return Records(build_substrate(name, overrides=flatten(settings, "substrate."), workspace=root))


def corpus(root, name, parents, **settings):
    refs = {role: records.artifact for role, records in parents.items()}
    overrides = flatten({"train": 40, "validation": 10, "test": 10} | settings, "task.")
    return Records(build_corpus(name, parents=refs, overrides=overrides, workspace=root))


def rooms(root, side=5, symbols=5, law=False):
    size = {"height": side, "width": side}
    parents = {
        "topology": substrate(
            root, "dungeongen", **size, room_count=3, max_room_size=3, record_count=200
        ),
        "field": substrate(root, "obsfield", **size, symbols=symbols, realization_count=200),
    }
    if law:
        counts = {"train": 1, "validation": 0, "test": 0}
        parents["law"] = substrate(
            root, "dagflow", node_count=symbols, additional_edge_probability=0.0, **counts
        )
    return parents


def each(arrays):
    return [take(arrays, row) for row in range(len(next(iter(arrays.values()))))]


def images(grid):
    """The eight rotations and mirror images."""
    return [np.rot90(view, turns) for view in (grid, grid.T) for turns in range(4)]


def neighbours(passable, cell):
    near = [(cell[0] + r, cell[1] + c) for r, c in ((-1, 0), (0, 1), (1, 0), (0, -1))]
    height, width = passable.shape
    return [(r, c) for r, c in near if 0 <= r < height and 0 <= c < width and passable[r, c]]
