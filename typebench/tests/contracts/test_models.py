import json
import os

import pytest
from pydantic import ValidationError

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import GateResult, Results, RunResult
from typebench.contracts.storage import load_results, save
from typebench.suite.plans import load_plan


def test_results_round_trip_through_a_file(tmp_path, make_run, make_results):
    results = make_results(make_run("ty 1", [1, 2]), make_run("mypy 1", [3, 4]))
    save(results, tmp_path / "r.json")
    assert load_results(tmp_path / "r.json") == results


@pytest.mark.parametrize(
    "change",
    [
        {"bogus": True},
        {"schema_version": 99},
        {"result_class": "failed{crash}"},
        {"result_class": "failed{crash}", "failure_phase": "timing"},
        {"failure_phase": "timing"},
    ],
)
def test_run_result_rejects_unknown_fields_and_dishonest_states(make_run, change):
    stored = make_run("ty 1", [1, 2]).model_dump()
    RunResult.model_validate(stored)
    with pytest.raises(ValidationError):
        RunResult.model_validate(stored | change)


@pytest.mark.parametrize(
    ("name", "model"), [("results", Results), ("run", RunResult), ("ab", GateResult)]
)
def test_files_of_format_version_1_open_whole(data, name, model):
    text = (data / "v1" / f"{name}.json").read_text()
    opened = model.model_validate_json(text)
    assert opened.model_dump(mode="json", exclude_unset=True) == json.loads(text)


def test_suite_file_of_format_version_1_opens(data):
    plan = load_plan(data / "v1" / "suite.toml")
    assert [project.name for project in plan.projects] == ["click", "attrs", "mine", "theirs"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a results file"),
        ('{"format": "typebench-results", "schema_version": 99}', "Upgrade"),
        ('{"format": "typebench-results", "schema_version": 1}', "plan: "),
    ],
    ids=["empty", "nested", "list", "newer", "no plan"],
)
def test_a_bad_results_file_names_the_cause(tmp_path, content, advice):
    (tmp_path / "r.json").write_text(content)
    with pytest.raises(TypebenchError, match=advice):
        load_results(tmp_path / "r.json")


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch, make_run):
    def full(_):
        raise OSError("No space left on device")

    (tmp_path / "r.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(make_run("ty 1"), tmp_path / "r.json")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"r.json": "old"}
