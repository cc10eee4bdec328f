import json
import os

import pytest
from pydantic import ValidationError

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import SCHEMA_VERSION, GateResult, Results, RunResult
from typebench.contracts.reports import BisectResult, DiagnosticsResult, ProfileResult
from typebench.contracts.storage import load_results, save
from typebench.site import build_site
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


SINCE_VERSION_1 = {"results": Results, "run": RunResult, "ab": GateResult}
SINCE_VERSION_2 = {
    "run-tuned": RunResult,
    "diagnostics": DiagnosticsResult,
    "profile": ProfileResult,
    "bisect": BisectResult,
}
SAMPLES = {1: SINCE_VERSION_1, 2: SINCE_VERSION_1 | SINCE_VERSION_2}


@pytest.mark.parametrize(
    ("version", "name"), [(v, name) for v in range(1, SCHEMA_VERSION + 1) for name in SAMPLES[v]]
)
def test_files_of_every_format_version_open_whole(data, version, name):
    text = (data / f"v{version}" / f"{name}.json").read_text()
    opened = SAMPLES[version][name].model_validate_json(text)
    assert opened.schema_version == version
    assert opened.model_dump(mode="json", exclude_unset=True) == json.loads(text)


def test_results_of_every_format_version_make_one_site(data, tmp_path):
    stored = [load_results(data / f"v{version}/results.json") for version in SAMPLES]
    build_site(stored, tmp_path)
    table = (tmp_path / "results.csv").read_text()
    assert all(run.tool_version in table for results in stored for run in results.runs)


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
