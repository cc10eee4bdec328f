import json
import os
import signal
import subprocess
import sys

import pytest

from typebench.contracts.errors import TypebenchError
from typebench.contracts.runconfig import Plan
from typebench.contracts.storage import load_results, sole_writer
from typebench.engine import calibration, collector
from typebench.suite import runner
from typebench.suite.plans import load_plan

SUITE = """
tools = ["stub"]
thread_modes = ["all-cores", "pinned"]
scenarios = ["cold", "warm"]
runs = 2
warmup = 0
memory_runs = 0
projects = [{ name = "a", path = "small" }, { name = "b", path = "small" }]
"""


@pytest.fixture
def suite(tmp_path, small, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "calibrate", lambda: [0.1])
    (tmp_path / "suite.toml").write_text(SUITE)
    return tmp_path / "suite.toml"


def test_calibration_times_its_workload():
    assert len(calibration.calibrate()) == calibration.RUNS


def test_shards_hold_whole_projects_and_merge_into_the_matrix(cli, suite, tmp_path):
    for index in (1, 2, 3):
        result = cli("suite", suite, "--shard", f"{index}/3", "--output", f"{index}.json")
        assert result.exit_code == 0, result.output
    assert {run.project for run in load_results(tmp_path / "2.json").runs} == {"b"}
    assert cli("merge", "3.json", "2.json", "1.json", "--output", "all.json").exit_code == 0
    merged = load_results(tmp_path / "all.json")
    assert len({(run.project, run.thread_mode, run.scenario) for run in merged.runs}) == 8
    assert all(run.calibration_s == [0.1] for run in merged.runs)
    assert merged.complete

    assert "Missing or unfinished: b" in cli("merge", "1.json", "--output", "x.json").output
    assert "two files" in cli("merge", "1.json", "all.json", "--output", "x.json").output
    assert cli("merge", "1.json", "--output", "x.json", "--allow-partial").exit_code == 0
    assert not load_results(tmp_path / "x.json").complete


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_suite_resumes_with_nothing_lost(cli, suite, tmp_path, script, checker, blow):
    # Runs the real ty, but on its fourth call, in round 3, it strikes the harness.
    source = f"""
import os, sys, time
count = {str(tmp_path / "count")!r}
if "--version" not in sys.argv:
    open(count, "a").write("x")
    if os.path.getsize(count) == 4:
        os.kill(int(open({str(tmp_path / "pid")!r}).read()), {int(blow)})
        time.sleep(300)
os.execv({checker("ty").program()!r}, sys.argv)
"""
    script("striker", source)
    settings = 'tools = ["ty@striker", "stub"]\nruns = 4\nwarmup = 0\nmemory_runs = 0\n'
    suite.write_text(settings + 'projects = [{ name = "a", path = "small" }]')
    command = [sys.executable, "-m", "typebench", "suite", suite, "--output", "r.json"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as harness:
        (tmp_path / "pid").write_text(str(harness.pid))
    assert harness.returncode == (130 if blow == signal.SIGTERM else -blow)
    before = load_results(tmp_path / "r.json")
    assert not before.complete

    script("striker", source + "# rebuilt")
    assert "has changed" in cli("suite", suite, "--output", "r.json").output
    script("striker", source)
    assert cli("suite", suite, "--output", "r.json").exit_code == 0
    for old, new in zip(before.runs, load_results(tmp_path / "r.json").runs, strict=True):
        assert len(old.samples) >= 2
        assert new.samples[:2] == old.samples[:2]
        assert (len(new.samples), new.complete, new.failed) == (4, True, False)
    assert (tmp_path / "count").read_text() == "x" * 6


def test_rounds_are_interleaved_and_shuffled(small, monkeypatch):
    order, real = [], collector.run_timing
    monkeypatch.setattr(
        collector, "run_timing", lambda t, timer: order.append(t.adapter.name) or real(t, timer)
    )
    projects = [{"name": "a", "path": str(small)}]
    runner.compare(Plan(projects=projects, tools=["stub", "ty"], runs=6, warmup=0, memory_runs=0))
    assert set(zip(order[::2], order[1::2], strict=True)) == {("stub", "ty"), ("ty", "stub")}


def test_a_results_file_repeats_its_measurement_unless_the_sources_changed(cli, suite, small):
    cli("suite", suite, "--shard", "1/2", "--output", "first.json")
    suite.unlink()
    # As if it had been measured under another Python.
    stored = suite.with_name("first.json")
    ours = f'"python_version": "3.{sys.version_info.minor}"'
    stored.write_text(stored.read_text().replace(ours, '"python_version": "3.10"'))
    assert cli("suite", "first.json", "--output", "second.json").exit_code == 0
    first, second = (load_results(suite.with_name(f"{n}.json")) for n in ("first", "second"))
    assert (first.plan, len(first.runs)) == (second.plan, len(second.runs))
    assert second.runs[0].project_info.python_version == "3.10"
    assert first.runs[0].samples != second.runs[0].samples
    (small / "shop/cart.py").write_text("")
    assert "have changed" in cli("suite", "first.json", "--output", "third.json").output


def test_a_suite_never_overwrites_or_mixes_other_results(cli, suite, tmp_path):
    output = tmp_path / "r.json"
    cli("suite", suite, "--shard", "1/2", "--output", output)
    stored = json.loads(output.read_text())
    stored["runs"][0]["complete"] = False
    stored["runs"][0]["environment"]["machine_id"] = "elsewhere"
    output.write_text(json.dumps(stored))
    assert "another machine" in cli("suite", suite, "--shard", "1/2", "--output", output).output
    assert "different suite" in cli("suite", suite, "--output", output).output
    assert json.loads(output.read_text()) == stored


def test_a_project_that_cannot_be_set_up_is_recorded_and_the_rest_run(cli, suite, tmp_path):
    suite.write_text(SUITE.replace('"a", path = "small"', '"a", path = "small", python = "nope"'))
    assert cli("suite", suite, "--output", "r.json").exit_code == 0
    outcomes = {(run.project, run.failure_phase) for run in load_results(tmp_path / "r.json").runs}
    assert outcomes == {("a", "project"), ("b", None)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_file_saved_on_windows_reads_the_same(suite, encoding):
    clean = load_plan(suite)
    suite.write_bytes(SUITE.replace("\n", "\r\n").encode(encoding))
    assert load_plan(suite) == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("projects = [", "not valid TOML"),
        ('projects = ["click"]\nrnus = 3', "rnus"),
        ('projects = ["click", "click"]', "twice"),
        ('projects = [{ name = "a", pypi = "attrs" }]', "pypi"),
        ('projects = [{ name = "a", git = "x" }]', "commit"),
        ('projects = ["click"]\ntools = ["pytype"]', "Unknown tool"),
    ],
)
def test_a_bad_suite_file_names_the_cause(suite, content, cause):
    suite.write_text(content)
    with pytest.raises(TypebenchError, match=cause):
        load_plan(suite)


def test_a_broken_environment_excludes_checkers_that_do_not_notice_it_too(small):
    (small / "shop/cart.py").write_text("import absent_library\n")
    projects = [{"name": "a", "path": str(small)}]
    runs = runner.compare(Plan(projects=projects, tools=["stub", "ty"])).runs
    assert [(run.failure_phase, run.samples) for run in runs] == [("project", [])] * 2


def test_a_missing_requirements_file_fails_only_its_project(cli, suite, tmp_path, write_tree):
    write_tree(tmp_path, {"other/a.py": "", "other/requirements.txt": "-r absent.txt"})
    suite.write_text(SUITE.replace('"a", path = "small"', '"a", path = "other"'))
    assert cli("suite", suite, "--output", "r.json").exit_code == 0
    runs = load_results(tmp_path / "r.json").runs
    assert {(run.project, run.failure_phase) for run in runs} == {("a", "project"), ("b", None)}
    assert "absent.txt" in runs[0].error_detail


@pytest.mark.parametrize("step", ["prepare", "install"])
def test_a_passing_network_failure_is_tried_again(cli, suite, tmp_path, monkeypatch, step):
    def offline(*_):
        raise TypebenchError("no network")

    with monkeypatch.context() as patch:
        patch.setattr(runner, step, offline)
        assert "try it again" in cli("suite", suite, "--output", "r.json").output
    before = load_results(tmp_path / "r.json")
    assert not before.complete
    assert cli("suite", suite, "--output", "r.json").exit_code == 0
    after = load_results(tmp_path / "r.json")
    assert after.complete
    assert len(after.runs) == len(before.runs)
    assert not any(run.failed for run in after.runs)


def test_a_finished_suite_is_shown_again_only_for_the_same_sources(cli, suite, small, tmp_path):
    cli("suite", suite, "--output", "r.json")
    stored = (tmp_path / "r.json").read_text()
    assert "cold check" in cli("suite", suite, "--output", "r.json").stdout
    (small / "shop/cart.py").write_text("")
    changed = cli("suite", suite, "--output", "r.json")
    assert (changed.exit_code, changed.stdout) == (2, "")
    assert "have changed" in changed.output
    assert (tmp_path / "r.json").read_text() == stored


@pytest.mark.parametrize("source", ["suite.toml", "r.json"])
def test_a_version_1_suite_keeps_its_environment(cli, suite, small, tmp_path, publish, source):
    """It installed no stubs, and listed a release among its own packages."""
    for name in ("lib", "types-lib"):
        publish(name)
    (small / "requirements.txt").write_text("lib")
    suite.write_text(SUITE.replace('"b", path = "small"', '"b", pypi = "lib==1.0"'))
    cli("suite", suite, "--output", "r.json")
    stored = load_results(tmp_path / "r.json")
    for run in stored.runs:
        run.schema_version = 1
        run.project_info.packages = ["lib==1.0"]
    (tmp_path / "r.json").write_text(stored.model_dump_json())
    (small / "requirements-dev.txt").write_text("types-lib")
    result = cli("suite", source, "--output", "again.json" if source == "r.json" else "r.json")
    assert result.exit_code == 0, result.output


def test_two_measurements_cannot_share_an_output(cli, suite, small, tmp_path):
    with sole_writer(tmp_path / "r.json"):
        for command in (("suite", suite), ("compare", small, "--tool", "stub")):
            assert "Another typebench" in cli(*command, "--output", "r.json").output
    assert cli("suite", suite, "--output", "r.json").exit_code == 0
    assert not list(tmp_path.glob(".*.lock"))
