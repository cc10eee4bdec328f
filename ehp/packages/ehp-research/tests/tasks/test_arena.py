import numpy as np
import pytest
from worlds import corpus, each, neighbours, rooms

from ehp_research.tasks.arena import ARENA
from ehp_sn.contracts import MOVES

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


def test_walks_are_legal_and_flags_match_a_step_by_step_replay(tmp_path):
    for case in each(corpus(tmp_path, "arena", rooms(tmp_path), steps=30).load("train")):
        cells = [divmod(position, 5) for position in case["position"].tolist()]
        edges = list(zip([None, *cells], cells, strict=False))
        assert case["action"][0] == 4
        for t, (before, cell) in enumerate(edges):
            assert case["observation"][t] == case["symbols"][cell]
            assert case["is_revisit"][t] == (cell in cells[:t])
            assert case["is_zero_shot"][t] == (cell in cells[:t] and edges[t] not in edges[:t])
            if t:
                assert cell in neighbours(case["passable"], before)
                assert tuple(np.subtract(cell, before)) == MOVES[case["action"][t]]


def test_a_straight_bias_repeats_more_moves(tmp_path):
    plain, biased = (
        corpus(tmp_path, "arena", rooms(tmp_path), straight_bias=b).load("train")["action"]
        for b in (0.0, 5.0)
    )
    assert (np.diff(biased) == 0).mean() > 1.5 * (np.diff(plain) == 0).mean()


def test_metrics_sum_counts_before_dividing_and_can_be_undefined():
    revisit = np.array([[0, 1, 1, 1], [0, 0, 0, 1]], bool)
    cases = {
        "observation": np.ones((2, 4)),
        "is_revisit": revisit,
        "is_zero_shot": np.zeros_like(revisit),
    }
    metrics = ARENA.score(cases, {"observation": np.array([[0, 1, 1, 1], [1, 0, 0, 0]])}, {})
    assert (metrics["revisit_accuracy"], metrics["first_visit_accuracy"]) == (3 / 4, 1 / 4)
    assert metrics["zero_shot_accuracy"] is None
    cases["is_zero_shot"] = revisit & [False, False, False, True]
    agents = ARENA.baselines(cases, {"symbols": 10})
    assert [agent["zero_shot_accuracy"] for agent in agents.values()] == [1, 0.1, 0.1]
    assert agents["edge_agent"]["revisit_accuracy"] == pytest.approx(0.55)


def test_copying_the_observation_is_flagged_as_a_leak_and_a_perfect_memory_is_not(tmp_path):
    cases = corpus(tmp_path, "arena", rooms(tmp_path)).load("train")
    seen = cases["observation"]
    for answer, leaks in ((seen, True), (np.where(cases["is_revisit"], seen, 0), False)):
        assert bool(ARENA.audit(cases, ARENA.score(cases, {"observation": answer}, {}))) == leaks
