import gzip
import json

import numpy as np
import pytest
from worlds import corpus, substrate

from ehp_sn import EhpError

pytestmark = [pytest.mark.medium, pytest.mark.conformance]
MAZE = ["#S#", "oo#", "G #"]
PASSABLE = [[False, True, False], [True, True, False], [True, True, False]]


def lines(*mazes):
    return "".join(json.dumps({"inputs": maze}) + "\n" for maze in mazes)


def imported(tmp_path, content, name="mazes.jsonl", **settings):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return substrate(tmp_path, "maze-nd", source=str(tmp_path / name), **settings)


@pytest.mark.parametrize(
    "content",
    [
        lines(MAZE),
        lines("".join(MAZE)),
        lines("\r\n".join(MAZE)),
        lines([list(row) for row in MAZE]),
        lines([1, 3, 1, 5, 5, 1, 4, 2, 1]),
        lines([[1, 3, 1], [5, 5, 1], [4, 2, 1]]),
        "\ufeff\r\n" + lines(MAZE).replace("\n", "\r\n") + "\r\n",
        lines(MAZE, ["# #", "  #", "SG#"]).strip(),
    ],
)
def test_every_spelling_gives_one_unmarked_topology(tmp_path, content):
    assert imported(tmp_path, content).load("all")["passable"].tolist() == [PASSABLE]


def test_lineage_reports_topologies_that_source_splits_share(tmp_path):
    folder = tmp_path / "source"
    folder.mkdir()
    (folder / "train.jsonl.gz").write_bytes(gzip.compress(lines(["  ", "# "], MAZE).encode()))
    (folder / "test.jsonl").write_text(lines(MAZE))
    records = substrate(tmp_path, "maze-nd", source=str(folder))
    lineage = records.artifact.read_json("lineage.json")
    assert [(row["split"], row["topology"]) for row in lineage["rows"]] == [
        ("test", 0),
        ("train", 1),
        ("train", 0),
    ]
    assert lineage["shared"] == [0]
    assert records.load("all")["extent"].tolist() == [[3, 3], [2, 2]]


def test_identity_follows_the_content_and_not_the_path(tmp_path):
    one, moved = (imported(tmp_path, lines(MAZE), name).artifact for name in ("a.jsonl", "b.jsonl"))
    assert one.fingerprint == moved.fingerprint
    assert imported(tmp_path, lines(MAZE[::-1]), "a.jsonl").artifact.identity != one.identity


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({}, 3),
        ({"connectivity_policy": "reject"}, 2),
        ({"limit": 2}, 2),
        ({"limit": 2, "limit_counts": "rows"}, 1),
    ],
)
def test_selection_and_connectivity_policies(tmp_path, settings, count):
    assert imported(tmp_path, lines(MAZE, MAZE, [" #", "# "], MAZE[::-1]), **settings).splits == {
        "all": count
    }


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lines(MAZE) + "{", "line 2"),
        (lines(["# ", "#"]), "differ in length"),
        (lines([[0, 1], [1, 0]]), "0 is not a cell"),
        (lines("# #"), "square"),
        (lines(["##", "##"]), "no free cell"),
        (lines([" " * 129] * 2), "128"),
        (lines(None), "line 1"),
        ('{"maze": []}', "source_field"),
        (lines(MAZE).encode("utf-16"), "UTF-8"),
        ("", "no usable maze"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, content, words):
    with pytest.raises(EhpError, match=words):
        imported(tmp_path, content)


def test_padding_is_masked_and_is_not_a_wall(tmp_path):
    records = imported(tmp_path, lines(*([" " * width] * 2 for width in range(2, 9))))
    cases = corpus(
        tmp_path, "mazehard", {"topology": records}, min_path_length=1, validation=0, test=0
    ).load("train")
    assert not cases["mask"].all()
    assert ((cases["maze"] == 0) == ~cases["mask"]).all()


def test_a_few_imported_mazes_are_not_scored_as_many(tmp_path):
    random = np.random.default_rng(0)
    mazes = [["".join(random.choice([*"#..."], 6)) for _ in range(6)] for _ in range(60)]
    parent = imported(tmp_path, lines(*mazes))
    counts = {"train": 100, "validation": 100, "test": 100}
    made = corpus(tmp_path, "mazehard", {"topology": parent}, min_path_length=2, **counts)
    assert made.splits["train"] == 100
    assert 0 < made.splits["test"] < 20
