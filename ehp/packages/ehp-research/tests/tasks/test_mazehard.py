import itertools

import numpy as np
import pytest
from worlds import corpus, each, neighbours, substrate

from ehp_research.tasks.mazehard import GOAL, MAZEHARD, PATH, START, WALL, is_shortest_route

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    root = tmp_path_factory.mktemp("mazes")
    mazes = substrate(
        root, "maze-nd", height=3, width=4, min_wall_fraction=0.1, max_wall_fraction=0.3
    )
    return corpus(root, "mazehard", {"topology": mazes}, min_path_length=3).load("train")


def shortest_routes(maze):
    """Every simple path of the least length, in action order."""
    start, goal = (tuple(np.argwhere(maze == mark)[0]) for mark in (START, GOAL))
    paths = [[start]]
    while not any(path[-1] == goal for path in paths):
        paths = [
            [*p, cell] for p in paths for cell in neighbours(maze > WALL, p[-1]) if cell not in p
        ]
    return [path for path in paths if path[-1] == goal]


def test_the_label_is_the_first_shortest_route_by_brute_force(cases):
    for case in each(cases):
        first = shortest_routes(case["maze"])[0]
        assert case["optimal_cost"] == len(first) - 1 >= 3
        assert set(map(tuple, np.argwhere(case["solution"] == PATH))) == set(first[1:-1])
        assert not (case["maze"] == PATH).any()


def test_exactly_the_shortest_routes_are_valid_among_all_markings(cases):
    ambiguous = [case for case in each(cases) if len(shortest_routes(case["maze"])) > 1]
    assert ambiguous
    for case in ambiguous[:2]:
        markings = np.array(list(itertools.product([False, True], repeat=12))).reshape(-1, 3, 4)
        valid = [m for m in markings if is_shortest_route(case["maze"], case["distance"], m)]
        expected = {frozenset(route[1:-1]) for route in shortest_routes(case["maze"])}
        assert {frozenset(map(tuple, np.argwhere(marking))) for marking in valid} == expected


def test_the_oracle_scores_one_and_copying_solves_nothing(cases):
    assert set(MAZEHARD.score(cases, cases, {}).values()) == {1}
    copying = MAZEHARD.baselines(cases, {})["copy_input"]
    assert copying["any_valid_optimal_path_rate"] == copying["exact_accuracy"] == 0
    assert copying["token_accuracy"] == 1 - (cases["solution"] == PATH).mean()
