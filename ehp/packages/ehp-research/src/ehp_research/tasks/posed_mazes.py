"""Choosing the splits of imported mazes that come with their own starts, goals and splits."""

from typing import NamedTuple

import numpy as np

from ehp_research.sampling import ALL, OWN_SPLITS
from ehp_research.tasks.environments import Environments
from ehp_sn.core.arrays import Array
from ehp_sn.store.records import Records

# A source with no validation split gives at most this share of its training layouts.
VALIDATION_SHARE = 0.1


class Splits(NamedTuple):
    """The records of each split, and how many were dropped for a layout that a later split has."""

    records: dict[str, Array]
    dropped: int


def own_splits(mazes: Records, environments: Environments, counts: dict[str, int]) -> Splits:
    """At most `counts` records each. Where the source names no split, the layout decides it."""
    named = mazes.load(ALL, ["source_split"])["source_split"]
    keys = environments.keys
    members: dict[str, Array] = {}
    for index, split in enumerate(OWN_SPLITS):
        by_layout = np.isin(np.arange(len(named)), environments.pools[split])
        members[split] = (named == index) | ((named < 0) & by_layout)
    before = sum(int(member.sum()) for member in members.values())
    # The test split stays whole, so a shared layout leaves the others.
    members["validation"] &= ~np.isin(keys, keys[members["test"]])
    members["train"] &= ~np.isin(keys, keys[members["test"] | members["validation"]])
    dropped = before - sum(int(member.sum()) for member in members.values())
    if not members["validation"].any():
        layouts = np.unique(keys[members["train"]])
        held = min(counts["validation"], int(np.ceil(VALIDATION_SHARE * len(layouts))))
        members["validation"] = members["train"] & np.isin(keys, layouts[:held])
        members["train"] &= ~members["validation"]
    records = {split: np.flatnonzero(members[split])[:count] for split, count in counts.items()}
    return Splits(records, dropped)
