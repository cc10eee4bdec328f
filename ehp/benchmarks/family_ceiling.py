"""The zero-shot accuracy of ideal observers in `family-tem-t`, who know the tree.

A walk begins at an unknown person, so after `sibling` and `parent`, `child 1` may be either of the
two. An ideal observer weighs all 15 beginnings, by the moves alone or by the symbols too.
"""

import tempfile

import numpy as np

import ehp_sn
from ehp_research.worlds import family_tree
from ehp_sn.core.arrays import Array

SYMBOLS = 45
NEXT = family_tree(4).graph.next_state


def guesses(observation: Array, action: Array, reads_symbols: bool) -> Array:
    people = np.arange(len(NEXT))
    place = people.copy()
    weight = np.ones(len(people))
    # For each beginning, the symbol last seen at each person.
    known = np.full((len(people), len(people)), -1)
    known[people, place] = observation[0]
    said = np.zeros_like(observation)
    for step in range(1, len(action)):
        options = NEXT[place]
        weight *= (options[:, action[step]] >= 0) / (options >= 0).sum(1)
        place = options[:, action[step]]
        expected = known[people, place]
        said[step] = np.bincount(expected.clip(0), weight * (expected >= 0), SYMBOLS).argmax()
        if reads_symbols:
            weight *= np.where(expected < 0, 1 / SYMBOLS, expected == observation[step])
        known[people, place] = observation[step]
    return said


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plan = ehp_sn.plan_training("family-tem-t", build_corpus=True, workspace=folder)
        corpus = ehp_sn.Workspace(folder).open(plan.related["corpus"])
        cases = ehp_sn.Records(corpus).load("test")
        walks = list(zip(cases["observation"], cases["action"], strict=True))
        for name, reads_symbols in (("moves alone", False), ("moves and symbols", True)):
            said = np.array([guesses(*walk, reads_symbols) for walk in walks])
            print(f"{name}: {(said == cases['observation'])[cases['is_zero_shot']].mean():.3f}")


if __name__ == "__main__":
    main()
