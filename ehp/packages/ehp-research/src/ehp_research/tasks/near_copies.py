"""Keeping layouts that almost equal a training layout out of validation and test."""

import numpy as np

from ehp_research.tasks.environments import Environments
from ehp_sn.core.arrays import Array
from ehp_sn.errors import require

# The number of pairs that are compared at once.
_BLOCK = 1 << 18


def _words(grids: Array) -> Array:
    """Each grid's cells as bits: [words, grids]."""
    packed = np.packbits(grids.reshape(len(grids), -1), axis=1)
    padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    return np.ascontiguousarray(padded).view(np.uint64).T.copy()


def _images(grids: Array) -> list[Array]:
    """The rotations and mirror images that keep the shape."""
    views = [grids, grids.transpose(0, 2, 1)] if grids.shape[1] == grids.shape[2] else [grids]
    return [view[:, ::down, ::across] for view in views for down in (1, -1) for across in (1, -1)]


def far_from(layouts: Array, others: Array, cells: int) -> Array:
    """Whether each layout differs in at least `cells` from every image of all the others."""
    own = _words(layouts)
    theirs = np.concatenate([_words(image) for image in _images(others)], 1)
    remaining = np.arange(len(layouts))
    start = 0
    while start < theirs.shape[1] and len(remaining):
        block = theirs[:, start : start + max(_BLOCK // len(remaining), 1)]
        differing = np.zeros((len(remaining), block.shape[1]), np.uint16)
        for mine, other in zip(own[:, remaining], block, strict=True):
            differing += np.bitwise_count(mine[:, None] ^ other)
        remaining = remaining[differing.min(1) >= cells]
        start += block.shape[1]
    return np.isin(np.arange(len(layouts)), remaining)


def drop_near_copies(environments: Environments, cells: int, splits: list[str]) -> None:
    """Open arenas stay: they share one layout, and their symbols tell them apart."""
    layouts = environments.topologies["passable"]
    trained = np.unique(environments.rows(environments.pools["train"])["topology"])
    for split in splits:
        pool = environments.pools[split]
        if not (len(pool) and len(trained)):
            continue
        rows, row_of = np.unique(environments.rows(pool)["topology"], return_inverse=True)
        kept = far_from(layouts[rows], layouts[trained], cells) | layouts[rows].all((1, 2))
        message = (
            f"Every {split} layout is within {cells - 1} cells of a training layout. "
            "Lower min_layout_distance, or use larger or more varied layouts."
        )
        require(kept.any(), message, "incompatible_input")
        environments.pools[split] = pool[kept[row_of]]
