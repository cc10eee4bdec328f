import numpy as np
import pytest
from worlds import corpus, each, neighbours, rooms, substrate

from ehp_research.tasks.arena import ARENA, step_kinds
from ehp_research.worlds import family_tree
from ehp_sn import EhpError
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
        "position": np.array([[0, 1, 0, 1], [0, 1, 2, 0]]),
        "is_revisit": revisit,
        "is_zero_shot": np.zeros_like(revisit),
    }
    metrics = ARENA.score(cases, {"observation": np.array([[0, 1, 1, 1], [1, 0, 0, 0]])}, {})
    assert (metrics["revisit_accuracy"], metrics["first_visit_accuracy"]) == (3 / 4, 1 / 4)
    assert metrics["zero_shot_accuracy"] is None
    cases["is_zero_shot"] = revisit & [False, False, False, True]
    agents = ARENA.baselines(cases, {"symbols": 10})
    assert [agent["zero_shot_accuracy"] for agent in agents.values()] == [1, 0.55, 0.1, 0.1]
    assert agents["edge_agent"]["revisit_accuracy"] == pytest.approx(0.55)


def test_copying_the_observation_is_flagged_as_a_leak_and_a_perfect_memory_is_not(tmp_path):
    cases = corpus(tmp_path, "arena", rooms(tmp_path)).load("train")
    seen = cases["observation"]
    for answer, leaks in ((seen, True), (np.where(cases["is_revisit"], seen, 0), False)):
        assert bool(ARENA.audit(cases, ARENA.score(cases, {"observation": answer}, {}))) == leaks


def in_world(root, world, **settings):
    return corpus(root, "arena", {"topology": substrate(root, "world", **world)}, **settings)


def test_walks_in_a_graph_follow_its_edges_and_flags_match_a_replay(tmp_path):
    next_state = family_tree(3).graph.next_state
    cases = in_world(tmp_path, {"shape": "family-tree", "size": 3}, steps=30).load("train")
    novel = step_kinds(cases)["novel_edge"]
    for case, is_novel in zip(each(cases), novel, strict=True):
        nodes = case["position"].tolist()
        steps = list(zip([None, *nodes], case["action"].tolist(), nodes, strict=False))
        for t, (before, action, node) in enumerate(steps[1:], 1):
            assert next_state[before, action] == node
            assert case["observation"][t] == case["symbols"].flat[node]
            assert case["is_zero_shot"][t] == (node in nodes[:t] and steps[t] not in steps[:t])
            crossed = any({a, b} == {before, node} for a, _, b in steps[:t])
            assert is_novel[t] == (node in nodes[:t] and not crossed)
    assert 0 < novel.sum() < cases["is_zero_shot"].sum()


def test_a_drawn_maze_serves_every_split_from_its_own_start_with_symbols_that_none_shares(tmp_path):
    maze = {"text": "G...G\n##.##\n##S##"}
    records = in_world(tmp_path, maze, symbols=2, train=300, test=100, steps=4)
    train, test = (records.load(split) for split in ("train", "test"))
    assert (train["passable"] == test["passable"][0]).all()
    assert set(train["position"][:, 0]) == set(test["position"][:, 0]) == {12}
    assert records.attributes["worlds"]["test"]["goals"] == [0, 4]
    assert not set(map(bytes, train["symbols"])) & set(map(bytes, test["symbols"]))
    anywhere = in_world(tmp_path, maze, start="random").load("train")
    assert len(set(anywhere["position"][:, 0])) == 7


def test_a_folder_gives_each_split_its_own_world(tmp_path):
    (folder := tmp_path / "mazes").mkdir()
    (folder / "Train.txt").write_text("...")
    with pytest.raises(EhpError, match="one named test"):
        in_world(tmp_path, {"source": str(folder)})
    (folder / "test.txt").write_text(".#\n..")
    records = in_world(tmp_path, {"source": str(folder)})
    visited = {split: set(records.load(split)["position"].flat) for split in records.splits}
    assert visited == {"train": {0, 1, 2}, "validation": {0, 1, 2}, "test": {0, 3, 4}}


def test_one_walled_raster_serves_every_split_only_if_symbols_decide(tmp_path):
    parents = {
        "topology": substrate(tmp_path, "dungeongen", record_count=1),
        "field": substrate(tmp_path, "obsfield", realization_count=100),
    }
    with pytest.raises(EhpError, match="split_by=symbols"):
        corpus(tmp_path, "arena", parents)
    records = corpus(tmp_path, "arena", parents, split_by="symbols")
    train, test = (set(map(bytes, records.load(s)["symbols"])) for s in ("train", "test"))
    assert not train & test
