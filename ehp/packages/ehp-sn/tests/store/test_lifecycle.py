import errno
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from toys import files_under

from ehp_sn import Artifact, Plan, Records, build_corpus, build_substrate
from ehp_sn.core.digests import digest
from ehp_sn.store.commit import beside, commit

pytestmark = [pytest.mark.small, pytest.mark.contract]


def plan(tmp_path, value=1, kind="analysis"):
    return Plan(kind, "analysis:toy/v1", {"value": value}, tmp_path / "toy", "toy")


def fill(stage):
    stage.write_arrays("data", {"a": np.arange(3)})


def test_digests_use_canonical_json():
    assert digest({"b": 1.0, "a": [2]}) == digest({"a": [2], "b": 1}) != digest({"a": [2], "b": 2})


def test_equal_inputs_are_reused_and_other_inputs_conflict(tmp_path, refused):
    assert plan(tmp_path).examine()[0] == "available"
    assert commit(plan(tmp_path), fill).action == "created"
    before = files_under(tmp_path)
    assert commit(plan(tmp_path), pytest.fail).action == "reused"
    for options in ({}, {"overwrite": True}, {"replace_incomplete": True}):
        with refused("destination_conflict"):
            commit(plan(tmp_path, 2), fill, **options)
    assert files_under(tmp_path) == before


def test_nothing_can_be_built_inside_an_artifact(tmp_path, refused):
    commit(plan(tmp_path), fill)
    before = files_under(tmp_path)
    with refused("destination_conflict", "inside an artifact"):
        commit(plan(tmp_path / "toy"), fill)
    assert files_under(tmp_path) == before


def test_only_a_report_can_be_overwritten(tmp_path):
    commit(plan(tmp_path, 1, "report"), fill)
    assert commit(plan(tmp_path, 2, "report"), fill, overwrite=True).manifest.inputs == {"value": 2}


def test_a_stage_is_no_artifact_and_closes_at_the_commit(tmp_path, refused):
    stages = []

    def look(stage):
        stages.append(stage)
        assert not (tmp_path / "toy").exists()
        with refused("input_missing"):
            Artifact(stage.location)
        with refused("contract_violation"):
            stage.path("../outside")

    commit(plan(tmp_path), look)
    with refused("destination_conflict"):
        stages[0].write_json("late.json", 1)


@pytest.mark.parametrize("failing_write", range(4))
def test_a_full_disk_at_any_write_leaves_nothing(tmp_path, monkeypatch, refused, failing_write):
    writes = iter(range(99))

    def fsync(descriptor):
        if next(writes) == failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with refused("commit_failed", "No space left"):
        commit(plan(tmp_path), fill)
    assert not any(path.is_dir() for path in tmp_path.iterdir())
    commit(plan(tmp_path), fill).verify()


@pytest.mark.parametrize(("second", "outcome"), [(1, "reused"), (2, "destination_conflict")])
def test_racing_builds_leave_one_sound_artifact(tmp_path, second, outcome):
    both = threading.Barrier(2)

    def build(value):
        both.wait()
        try:
            return commit(plan(tmp_path, value), fill).action
        except Exception as error:
            return error.code

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(build, (1, second))) == ["created", outcome]
    Artifact(tmp_path / "toy").verify()


def test_remains_are_cleared_but_a_users_folder_is_only_moved_aside(tmp_path, refused):
    for folder in (tmp_path / "toy", beside(tmp_path / "toy", "staging")):
        folder.mkdir()
        (folder / "notes").write_text("mine")
    with refused("destination_conflict"):
        commit(plan(tmp_path), fill)
    commit(plan(tmp_path), fill, replace_incomplete=True).verify()
    assert [path.parent.name[:14] for path in tmp_path.rglob("notes")] == ["toy.incomplete"]


@pytest.mark.parametrize("name", ["data/a.npy", "manifest.json", "provenance.json"])
def test_a_changed_file_is_detected(tmp_path, refused, name):
    commit(plan(tmp_path), fill)
    path = tmp_path / "toy" / name
    path.chmod(0o644)
    content = path.read_bytes()
    path.write_bytes(
        content.replace(b'"value": 1', b'"value": 2') if "manifest" in name else content[:-1] + b"?"
    )
    with refused("invalid_artifact", "damaged"):
        Artifact(tmp_path / "toy").verify()
    assert plan(tmp_path).examine()[0] == "invalid"


def test_a_newer_format_asks_for_an_upgrade(tmp_path, refused):
    (tmp_path / "manifest.json").write_text(json.dumps({"schema_version": 2}))
    with refused("invalid_artifact", "Upgrade"):
        Artifact(tmp_path)


def test_undeclared_and_pickled_arrays_cannot_be_opened(tmp_path, refused):
    artifact = commit(plan(tmp_path), lambda stage: np.save(stage.path("p.npy"), np.array([{}])))
    np.save(tmp_path / "toy/extra.npy", np.arange(2))
    with refused("input_missing"):
        artifact.array("extra")
    with pytest.raises(ValueError, match="objects"):
        artifact.array("p")


def test_more_records_never_change_earlier_ones(workspace):
    few, many = (
        Records(build_substrate("digits", overrides={"substrate.count": n}, workspace=workspace))
        for n in (5, 3000)
    )
    stored = many.load("all")["observation_id"]
    assert stored.shape == (3000, 3)
    assert np.array_equal(few.load("all")["observation_id"], stored[:5])
    last = json.loads(many.artifact.path("index.jsonl").read_text().splitlines()[-1])
    assert last == {"id": "all/2999", "split": "all", "row": 2999, "parents": {}}


def test_records_that_break_their_contract_are_never_committed(workspace, refused):
    with refused("contract_violation"):
        build_substrate("digits", overrides={"substrate.largest": 9}, workspace=workspace)
    assert not list(workspace.root.rglob("manifest.json"))


def test_a_corpus_works_without_its_parents(workspace):
    parent = build_substrate("digits", workspace=workspace)
    corpus = build_corpus("sums", parents={"digits": parent}, workspace=workspace)
    shutil.rmtree(parent.location)
    assert len(Records(workspace.open(corpus.ref)).load("test")["y"]) == 16
