"""Environments, and the split that each belongs to."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ehp_research.sampling import ALL, Budget, SplitCounts, exhausted, random_words, uniforms
from ehp_sn.contracts import Domain
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.random import record_seeds, scramble
from ehp_sn.core.settings import Tree
from ehp_sn.errors import require
from ehp_sn.store.records import Chunk, Records, chunked

# Of ten equal shares of all environments.
SHARES = {"train": range(8), "validation": range(8, 9), "test": range(9, 10)}


class CaseSettings(SplitCounts):
    attempt_budget: Budget = 1000


def orbit_keys(grids: Array) -> Array:
    """A hash of each grid that all of its rotations and mirror images share."""
    keys: list[Array] = []
    for view in (grids, grids.transpose(0, 2, 1)):
        height, width = view.shape[1:]
        weights = random_words(np.array([height << 16 | width], np.uint64), height * width)
        weights = weights.reshape(height, width)
        flips = np.stack([weights, weights[::-1], weights[:, ::-1], weights[::-1, ::-1]])
        keys.append(view.reshape(len(view), -1).astype(np.uint64) @ flips.reshape(4, -1).T)
    return scramble(scramble(np.concatenate(keys, 1)).min(1))


class Environments:
    """Field i lies on topology i modulo their number.

    An environment's content alone decides its split: its walls or, in an open arena or with
    `by_symbols`, its symbols. No seed, count or second corpus can move one from training to test.
    """

    def __init__(self, parents: Mapping[str, Records], by_symbols: bool = False) -> None:
        self.by_symbols = by_symbols
        topology = parents["topology"]
        field = parents.get("field")
        self.topologies = topology.load(ALL, ["passable", "extent"])
        self.attributes: Tree = {key: topology.attributes[key] for key in ("height", "width")}
        self.fields = field.load(ALL)["observation_id"] if field else None
        if field:
            domain = Domain(field.attributes["height"], field.attributes["width"])
            for extent in np.unique(self.topologies["extent"], axis=0).tolist():
                Domain(*extent).require_same(domain)
            self.attributes |= {key: field.attributes[key] for key in ("symbols", "vocabulary")}
        pieces = [self._keys(indices) for indices in chunked((field or topology).splits[ALL])]
        self.keys = np.concatenate(pieces)
        shares = self.keys % np.uint64(10)
        self.pools = {name: np.flatnonzero(np.isin(shares, own)) for name, own in SHARES.items()}

    def rows(self, indices: Array) -> Arrays:
        """Where these environments are in each parent."""
        rows = {"topology": indices % len(self.topologies["extent"])}
        return rows if self.fields is None else rows | {"field": indices}

    def load(self, indices: Array) -> Arrays:
        row = self.rows(indices)["topology"]
        arrays = {name: array[row] for name, array in self.topologies.items()}
        return arrays if self.fields is None else arrays | {"symbols": self.fields[indices]}

    def _keys(self, indices: Array) -> Array:
        arrays = self.load(indices)
        keys = np.empty(len(indices), np.uint64)
        for height, width in set(map(tuple, arrays["extent"].tolist())):
            alike = (arrays["extent"] == (height, width)).all(1)
            keys[alike] = orbit_keys(arrays["passable"][alike, :height, :width])
        if self.fields is not None:
            symbols_decide = self.by_symbols | arrays["passable"].all((1, 2))
            keys = np.where(symbols_decide, orbit_keys(arrays["symbols"]), keys)
        return keys

    def cases(
        self,
        settings: CaseSettings,
        protocol: str,
        propose: Callable[[Arrays, Array], tuple[Arrays, Array]],
        remedy: str,
    ) -> Iterator[Chunk]:
        """`propose` turns environments and seeds into cases, and says which are acceptable.

        Case i makes 16 attempts in its split's i-th environment, then tries random ones.
        """
        for split, count in settings.counts.items():
            pool = self.pools[split]
            message = (
                f"No environment belongs to the {split} split, which takes about "
                f"{len(SHARES[split])} in 10. Build the parents with more distinct records, "
                "or for one layout in Arena, set split_by=symbols."
            )
            require(len(pool) or not count, message, "incompatible_input")
            for indices in chunked(count):
                chosen = np.empty_like(indices)
                pending = np.arange(len(indices))
                cases: Arrays = {}
                for attempt in range(settings.attempt_budget):
                    seeds = record_seeds(settings.seed, protocol, split, indices[pending], attempt)
                    jump = (uniforms(scramble(seeds), 1)[:, 0] * len(pool)).astype(int)
                    chosen[pending] = pool[(indices[pending] + jump * (attempt >= 16)) % len(pool)]
                    made, acceptable = propose(self.load(chosen[pending]), seeds)
                    cases = cases or made
                    for name, array in made.items():
                        cases[name][pending] = array
                    pending = pending[~acceptable]
                    if not len(pending):
                        break
                else:
                    raise exhausted(f"{split} case", settings.attempt_budget, remedy)
                yield Chunk(split, cases, self.rows(chosen))


def ratio(total: float, count: float) -> float | None:
    """Undefined, not zero, when nothing was counted."""
    return float(total / count) if count else None
