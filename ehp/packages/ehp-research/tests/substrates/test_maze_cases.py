"""Imported mazes that keep their own starts, goals, solutions and splits."""

import json

import pytest
from worlds import corpus, substrate

from ehp_sn import EhpError

pytestmark = [pytest.mark.medium, pytest.mark.conformance]
HEADER = "source,question,answer,rating\n"
# The task's own tie-break would go right first.
SQUARE = "maze,  #S # G#,  #S #oG#,2\n"
SOLVED = [[2, 2, 1], [3, 2, 1], [5, 4, 1]]


def imported(tmp_path, files, **settings):
    (folder := tmp_path / "source").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    mazes = substrate(tmp_path, "maze-nd", source=str(folder), keep_cases=True)
    return corpus(tmp_path, "mazehard", {"topology": mazes}, **settings)


def corridors(lengths):
    return "".join(json.dumps({"inputs": ["S" + " " * n + "G"]}) + "\n" for n in lengths)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.csv", HEADER + SQUARE),
        ("TEST.CSV", (HEADER.upper() + SQUARE).replace(",", ";").replace("\n", "\r\n")),
        ("test.csv", (HEADER + SQUARE).replace(",", "\t").encode("utf-16")),
        ("test.csv", "\ufeffMy mazes\n\n" + HEADER + ",,,\n" + SQUARE + "\n"),
        ("test.csv", '"answer","question"\r"  #S #oG#","  #S # G#"'),
        ("test.jsonl", json.dumps({"inputs": "  #S # G#", "labels": SOLVED})),
        ("all.jsonl", json.dumps({"question": "  #S # G#", "answer": SOLVED, "split": "Test"})),
    ],
)
def test_a_case_keeps_its_ends_its_route_and_its_split_however_it_is_saved(tmp_path, name, content):
    records = imported(tmp_path, {name: content})
    assert records.splits == {"test": 1}
    assert records.load("test")["solution"].tolist() == [SOLVED]
    assert records.load("test")["maze"].tolist() == [[[2, 2, 1], [3, 2, 1], [2, 4, 1]]]


def test_a_case_with_no_solution_gets_the_tasks_own(tmp_path):
    records = imported(tmp_path, {"test.csv": "question\n  #S # G#\n"})
    assert records.load("test")["solution"].tolist() == [[[2, 2, 1], [3, 5, 1], [2, 4, 1]]]


def test_validation_comes_from_training_and_no_test_layout_is_trained_on(tmp_path):
    files = {"train.jsonl": corridors(range(21)), "test.jsonl": corridors(range(20, 25))}
    records = imported(tmp_path, files)
    costs = {split: set(records.load(split)["optimal_cost"].tolist()) for split in records.splits}
    assert records.splits == {"train": 18, "validation": 2, "test": 5}
    assert costs["test"] == set(range(21, 26))
    assert costs["train"] | costs["validation"] == set(range(1, 21))
    assert records.attributes["dropped_for_shared_layout"] == 1
    assert imported(tmp_path, files, train=3).splits["train"] == 3


def test_one_file_with_no_splits_is_split_by_layout(tmp_path):
    (tmp_path / "mine.jsonl").write_text(corridors(range(40)))
    mazes = substrate(tmp_path, "maze-nd", source=str(tmp_path / "mine.jsonl"), keep_cases=True)
    splits = corpus(tmp_path, "mazehard", {"topology": mazes}).splits
    assert (len(splits), sum(splits.values())) == (3, 40)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("test.csv", HEADER + SQUARE + "maze,S  S   G ,,2\n", "line 3.*one start"),
        ("test.csv", HEADER + "maze,S# ##   G,,2\n", "Line 2.*no way"),
        ("test.csv", HEADER + "maze,  #S # G#,oo#So# G#,2\n", "Line 2.*not one shortest"),
        ("test.csv", HEADER + "maze,  #S # G#,###S #oG#,2\n", "other walls"),
        ("test.csv", HEADER + "maze\n", "line 2"),
        ("test.csv", "maze\nSG  \n", "source_field"),
        ("test.csv", b"\x00\xff\x01" * 9, "source_field"),
        ("extra.csv", HEADER + SQUARE, "split must be"),
    ],
)
def test_a_bad_case_is_named_with_its_cause(tmp_path, name, content, words):
    with pytest.raises(EhpError, match=words):
        imported(tmp_path, {name: content})
