"""The gate end to end. Clock readings are replaced, so that load cannot change a verdict."""

import subprocess
from dataclasses import replace

import pytest

from typebench.contracts.models import GateResult
from typebench.contracts.taxonomy import MemoryMethod, ResultClass
from typebench.engine import collector
from typebench.engine.memory.peak import Peak
from typebench.engine.trials.base import Observation
from typebench.engine.trials.command import CommandTrial
from typebench.stats.sequential import MIN_PAIRS
from typebench.suite.gate import default_budget


@pytest.fixture
def ab(cli, small, tmp_path):
    def run(baseline, candidate, *options):
        files = ("--output", tmp_path / "ab.json", "--markdown", tmp_path / "ab.md")
        result = cli(
            "ab", small, "--baseline", baseline, "--candidate", candidate, *files, *options
        )
        gate = GateResult.model_validate_json((tmp_path / "ab.json").read_text())
        return result.exit_code, gate, (tmp_path / "ab.md").read_text()

    return run


@pytest.fixture
def zuban_costs(monkeypatch):
    """Sets zuban's time and memory relative to ty's. Returns the order of the timed runs."""

    def cost(time=1.0, memory=1.0, dies_after=None):
        order = []

        def timed(trial, _):
            order.append(trial.adapter.name)
            if trial.adapter.name == "zuban" and order.count("zuban") == dies_after:
                return Observation(ResultClass.FAILED_CRASH, detail="``` @everyone")
            return Observation(ResultClass.CLEAN, time if trial.adapter.name == "zuban" else 1)

        def weighed(trial):
            size = int(2**26 * (memory if trial.adapter.name == "zuban" else 1))
            return Observation(ResultClass.CLEAN, peak=Peak(size, MemoryMethod.PSS))

        monkeypatch.setattr(collector, "run_timing", timed)
        monkeypatch.setattr(CommandTrial, "measure_memory", weighed)
        return order

    return cost


@pytest.mark.parametrize(
    ("time", "memory", "verdicts", "status"),
    [
        (1.1, 1.0, ("slower", "same"), 1),
        (1.02, 1.0, ("same", "same"), 0),
        (0.5, 0.5, ("faster", "smaller"), 0),
        (0.5, 1.5, ("faster", "larger"), 1),
    ],
)
def test_verdict_decides_the_exit_status(ab, zuban_costs, time, memory, verdicts, status):
    order = zuban_costs(time, memory)
    code, gate, markdown = ab("ty", "zuban", "--seed", 1)
    assert (code, (gate.verdict, gate.memory.verdict), gate.passed) == (
        status,
        verdicts,
        not status,
    )
    assert (gate.ratio, gate.interval, gate.pairs) == (time, (time, time), MIN_PAIRS)
    assert f"| {time:.3f}× |" in markdown
    pairs = set(zip(order[::2], order[1::2], strict=True))
    assert pairs == {("ty", "zuban"), ("zuban", "ty")}


def test_a_fast_candidate_that_fails_late_never_passes(ab, zuban_costs):
    zuban_costs(0.1, dies_after=8)
    code, gate, markdown = ab("ty", "zuban")
    assert (code, gate.passed, gate.verdict, gate.ratio) == (1, False, "inconclusive", None)
    assert "````text\n``` @everyone\n````" in markdown
    zuban_costs(dies_after=8)
    assert ab("zuban", "ty")[0] == 2


def test_a_candidate_that_checks_nothing_never_passes(ab, script):
    source = "import os\nprint('ty 9\\nAll checks passed!')\nos.write(2, b'INFO Indexed 3 files')"
    code, gate, _ = ab("ty", script("cheat", source))
    assert (code, gate.candidate.failure_phase) == (1, "proof")


def test_a_spent_budget_is_inconclusive(ab):
    code, gate, markdown = ab("ty", "ty", "--budget", 0.001)
    assert (code, gate.verdict, gate.interval) == (0, "inconclusive", None)
    assert "raise --budget" in markdown
    assert ab("ty", "ty", "--budget", 0.001, "--fail-inconclusive")[0] == 1


def test_two_revisions_are_compared_without_touching_the_checkout(ab, small, monkeypatch):
    def git(*words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", "-C", small, *identity, *words], text=True)

    def a_second_a_file(trial, timer):
        seen = trial.time(timer)
        return replace(seen, wall_s=seen.files)

    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "first")
    (small / "shop/more.py").write_text("x = 1\n")
    monkeypatch.setattr(collector, "run_timing", a_second_a_file)
    code, gate, _ = ab("HEAD", "git:", "--tool", "ty", "--no-memory")
    assert (code, gate.verdict, gate.ratio) == (1, "slower", pytest.approx(4 / 3))
    assert gate.baseline.project_info.origin == f"commit {git('rev-parse', 'HEAD').strip()}"
    assert git("status", "--short") == "?? shop/more.py\n"


def test_default_budget_grows_with_a_slow_checker():
    assert [default_budget(pair_s) for pair_s in (0.1, 10, 100)] == [300, 1500, 1800]


def test_a_build_that_skips_work_fails_whatever_arguments_both_have(ab, script, checker):
    source = f"""
import os, sys
skipped = ["--exclude", "**/cart.py"] * ("check" in sys.argv)
os.execv({checker("ty").program()!r}, sys.argv + skipped)
"""
    lazy = script("lazy", source)
    same = "--ignore unused-ignore-comment"
    status, gate, _ = ab(f"ty {same}", f"ty@{lazy} {same}", "--budget", 1)
    assert (status, gate.candidate.failure_phase, gate.baseline.failed) == (1, "proof", False)
    _, gate, comment = ab("ty", "ty --exclude **/cart.py", "--budget", 1)
    assert not gate.candidate.failed
    assert "did less work" in comment
