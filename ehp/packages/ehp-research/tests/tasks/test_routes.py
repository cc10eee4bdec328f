import numpy as np
import pytest
import torch
from worlds import corpus, each, neighbours, rooms

from ehp_research.adapters.routes import prospect_adapter
from ehp_research.kernels.routes import NEVER, solve
from ehp_research.tasks.prospect import MEMORY, PROSPECT
from ehp_research.tasks.route_scoring import acceptances
from ehp_research.tasks.routebind import ROUTEBIND

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    root = tmp_path_factory.mktemp("routes")
    return [
        corpus(root, task, rooms(root, law=True), train=300)
        for task in ("routebind/v1", "prospect/v1")
    ]


def brute_force(passable, symbols, law, start, goal, max_cost):
    """Enumerate every route that repeats no state, as (cell, symbol, moves, acceptances) lists."""
    finished, routes = [], [[(start, symbols[start], 0, 0)]]
    while routes:
        route = routes.pop()
        cell, last, moves, accepted = route[-1]
        options = [
            (near, last, moves + 1, accepted)
            for near in neighbours(passable, cell)
            if moves < max_cost
        ]
        options += [(cell, symbols[cell], moves, accepted + 1)] * bool(law[last, symbols[cell]])
        for option in options:
            if option[:2] not in [state[:2] for state in route]:
                (finished if option[1] == goal else routes).append([*route, option])
    cost = min((route[-1][2] for route in finished), default=NEVER)
    first, fewest = np.full((2, *passable.shape), NEVER)
    for route in (route for route in finished if route[-1][2] == cost):
        for before, (cell, _, moves, accepted) in zip([route[0], *route], route, strict=False):
            first[cell] = min(first[cell], moves)
            if accepted > before[3]:
                fewest[cell] = min(fewest[cell], accepted)
    return cost, first.ravel().tolist(), fewest.ravel().tolist()


def test_the_oracle_equals_brute_force():
    generator, solvable = np.random.default_rng(0), 0
    for _ in range(400):
        passable, symbols = (
            generator.random((3, 3)) < 0.85,
            generator.integers(5, size=(3, 3), dtype=np.uint8),
        )
        law, start = np.triu(generator.random((5, 5)) < 0.6, 1), int(generator.integers(9))
        passable.flat[start], symbols.flat[start] = True, 0
        goal = int(generator.integers(1, 5))
        found = solve(passable[None], symbols[None], law, np.array([start]), np.array([goal]), 5)
        expected = brute_force(passable, symbols, law, divmod(start, 3), goal, 5)
        assert tuple(part[0].tolist() for part in found) == expected
        solvable += expected[0] != NEVER
    assert 150 < solvable < 400


def test_perfect_fields_decode_to_optimal_routes_and_spoiled_ones_do_not(corpora):
    cases, facts = corpora[0].load("train"), corpora[0].attributes
    perfect = {name: cases[f"target_{name}"] for name in ("trajectory", "waypoint")}
    assert list(ROUTEBIND.score(cases, perfect, facts).values()) == [1, 1, 1, 0, 0]
    blank = ROUTEBIND.score(cases, perfect | {"waypoint": 0 * perfect["waypoint"]}, facts)
    assert (blank["valid_semantic_spatial_route_rate"], blank["cost_ratio"]) == (0, None)
    assert (
        ROUTEBIND.baselines(cases, facts)["ignore_law"]["valid_semantic_spatial_route_rate"] < 0.6
    )


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ([0, 1, 2], [1, 2]),
        ([0, 3, 4, 5], None),
        ([0, 1], None),
        ([1, 2], None),
        ([0, 1, 4, 5], None),
        ([], None),
    ],
)
def test_a_route_must_start_right_avoid_walls_and_obey_the_law(route, expected):
    case = {
        "symbols": np.array([[0, 1, 2], [0, 0, 2]]),
        "passable": np.array([[1, 1, 1], [1, 0, 1]], bool),
        "start_flag": np.arange(6).reshape(2, 3) == 0,
        "goal_symbol": 2,
    }
    assert acceptances(route, case, [[0, 1], [1, 2]]) == expected
    assert acceptances(route, case, [[1, 2]]) is None


def test_prospect_poses_routebinds_queries_and_hides_the_map(corpora):
    visible, remembered = (records.load("train") for records in corpora)
    assert all(np.array_equal(visible[name], remembered[name]) for name in visible)
    inputs = {name for name, role in PROSPECT.channels.items() if role == "input"}
    assert inputs == {"start_flag", "goal_symbol", *MEMORY}


def test_a_memory_belongs_to_its_environment_and_the_controls_remove_it(corpora):
    cases, adapter, memories = corpora[1].load("train"), prospect_adapter(corpora[1].attributes), {}
    for case in each(cases):
        walk = case["memory_action"].tobytes()
        assert memories.setdefault(int(case["memory_entry_id"]), walk) == walk
    assert len(memories) < 300

    def recalled(arrays):
        tensors = {
            k: torch.tensor(a if a.dtype == bool else a.astype(int)) for k, a in arrays.items()
        }
        return adapter.encode(tensors)[..., 0].numpy()

    truth, own = np.where(cases["passable"], cases["symbols"], 5), recalled(cases)
    assert ((own == truth) | (own == 5)).all()
    assert (own < 5).sum((1, 2)) / cases["passable"].sum((1, 2)) == pytest.approx(
        cases["memory_coverage"]
    )
    zeroed, wrong = (recalled(cases | spoil(cases)) for spoil in PROSPECT.controls.values())
    assert (zeroed == 5).all()
    assert (wrong != own).any((1, 2)).all()
