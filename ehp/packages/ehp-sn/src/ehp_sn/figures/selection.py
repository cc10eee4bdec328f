"""Which entities a figure shows. The rule is authored; its result is a list of exact IDs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ehp_sn.core.arrays import Array
from ehp_sn.errors import require


@dataclass(frozen=True)
class ResolvedFigureSelection:
    ids: tuple[int, ...] = ()
    candidates: int = 0


@dataclass(frozen=True)
class FigureSelection:
    """Up to `count` candidates in `order`, or exactly `ids`. Ties always go to the lower ID."""

    count: int = 1
    order: Literal["first", "highest", "lowest", "random"] = "first"
    non_finite: Literal["exclude", "error"] = "error"
    seed: int | None = None
    ids: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        require(self.count >= 1, "A selection needs a count of at least 1.")
        require(self.order in ("first", "highest", "lowest", "random"), f"No order {self.order}.")
        require(self.non_finite in ("exclude", "error"), "non_finite is exclude or error.")
        message = "A random order needs a seed, and no other order takes one."
        require((self.seed is not None) == (self.order == "random"), message)
        require(len(set(self.ids)) == len(self.ids), "A selection cannot repeat an ID.")

    def resolve(self, ids: Array, scores: Array) -> ResolvedFigureSelection:
        require(len(np.unique(ids)) == len(ids), "Candidates must have distinct IDs.")
        if self.ids:
            message = f"Cannot show {list(self.ids)}: choose from {len(ids)} candidates, from 0."
            require(np.isin(self.ids, ids).all(), message, "invalid_value")
            return ResolvedFigureSelection(self.ids, len(ids))
        finite = np.isfinite(scores)
        require(self.non_finite == "exclude" or finite.all(), "A candidate's score is not finite.")
        by_id = np.argsort(ids[finite])
        ids = ids[finite][by_id]
        keys = scores[finite][by_id].astype(float)
        if self.order == "random":
            keys = np.random.default_rng(self.seed).random(len(ids))
        sign = {"first": 0, "highest": -1}.get(self.order, 1)
        chosen = ids[np.argsort(sign * keys, kind="stable")[: self.count]]
        return ResolvedFigureSelection(tuple(chosen.tolist()), len(ids))
