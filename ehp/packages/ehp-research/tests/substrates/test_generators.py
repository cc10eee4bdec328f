import numpy as np
import pytest
from worlds import each, substrate

from ehp_sn import EhpError
from ehp_sn.contracts import RasterTopology, SimpleDigraph

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


def topologies(records):
    return [RasterTopology.from_record(record, {}) for record in each(records.load("all"))]


@pytest.mark.parametrize(
    ("name", "count", "split", "settings"),
    [
        ("dagflow", "train", "train", {"node_count": 5, "validation": 0, "test": 0}),
        (
            "dungeongen",
            "record_count",
            "all",
            {"height": 5, "width": 4, "min_states": 12, "duplicate_policy": "reject-exact"},
        ),
        ("maze-nd", "record_count", "all", {"min_span": 16}),
        ("obsfield", "realization_count", "all", {}),
    ],
)
def test_records_depend_on_the_seed_but_not_on_the_count_or_chunk_size(
    tmp_path, monkeypatch, name, count, split, settings
):
    many = substrate(tmp_path, name, **settings, **{count: 30}).load(split)
    monkeypatch.setattr("ehp_sn.store.records.CHUNK_RECORDS", 7)
    few, other = (
        substrate(tmp_path, name, **settings, **{count: 20}, seed=s).load(split) for s in (0, 1)
    )
    assert all(np.array_equal(few[key], many[key][:20]) for key in few)
    assert not all(np.array_equal(few[key], other[key]) for key in few)


def test_dagflow_graphs_are_unique_and_flow_to_one_terminal(tmp_path):
    records = substrate(
        tmp_path, "dagflow", node_count=4, max_node_count=6, train=40, validation=10, test=10
    )
    graphs = [
        SimpleDigraph.from_record(r, {})
        for split in records.splits
        for r in each(records.load(split))
    ]
    assert len(set(graphs)) == 60
    assert {graph.node_count for graph in graphs} == {4, 5, 6}
    terminals = [set(range(g.node_count)) - {start for start, _ in g.edges} for g in graphs]
    # Without a cycle, every path ends at a terminal.
    assert all(graph.acyclic for graph in graphs)
    assert all(len(own) == 1 for own in terminals)
    assert len(set.union(*terminals)) > 2, "labels must not reveal the order"


def test_dungeons_are_connected_within_bounds_and_record_their_attempt(tmp_path):
    records = substrate(
        tmp_path, "dungeongen", height=7, width=9, min_states=30, max_states=36, record_count=60
    )
    assert all(t.connected and 30 <= t.passable.sum() <= 36 for t in topologies(records))
    assert records.load("all")["attempt"].max() > 0


def test_the_backtracker_makes_spanning_trees(tmp_path):
    for maze in topologies(
        substrate(tmp_path, "maze-nd", algorithm="backtracker", height=7, width=9, record_count=20)
    ):
        assert maze.connected
        assert maze.passable.sum() == 2 * 3 * 4 - 1
        assert (maze.next_state >= 0).sum() == 2 * (maze.passable.sum() - 1)


def test_random_walls_and_symbols_follow_their_distributions(tmp_path):
    walls = ~substrate(tmp_path, "maze-nd").load("all")["passable"]
    assert walls.mean() == pytest.approx(0.4, abs=0.01)
    field = substrate(tmp_path, "obsfield", symbols=3, probabilities=[0.25, 0.0, 0.75])
    shares = np.bincount(field.load("all")["observation_id"].ravel()) / 100_000
    assert shares == pytest.approx([0.25, 0, 0.75], abs=0.005)


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("dagflow", {"node_count": 2, "attempt_budget": 5}, "5 attempts"),
        ("dungeongen", {"layout": "open", "duplicate_policy": "reject-exact"}, "200 attempts"),
        ("maze-nd", {"min_span": 500, "attempt_budget": 2}, "Lower min_span"),
        ("maze-nd", {"algorithm": "backtracker", "width": 4}, "odd"),
        ("obsfield", {"probabilities": [1.0]}, "one value for each"),
        ("obsfield", {"height": 129}, "128"),
    ],
)
def test_an_impossible_request_fails_and_commits_nothing(tmp_path, name, settings, words):
    with pytest.raises(EhpError, match=words):
        substrate(tmp_path, name, **settings)
    assert not list(tmp_path.rglob("manifest.json"))
