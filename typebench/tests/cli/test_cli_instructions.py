"""The gate on instructions, and the two ways of counting them."""

import itertools
import shutil
import sys
from dataclasses import replace

import pytest

from typebench.contracts.models import GateResult
from typebench.contracts.taxonomy import InstructionCounter, Timer
from typebench.engine.trials import instructions
from typebench.engine.wrapper import Invocation
from typebench.suite import gate

# PERF_TYPE_SOFTWARE and PERF_COUNT_SW_PAGE_FAULTS, which a virtual machine offers too.
PAGE_FAULTS = (1, 2)


@pytest.fixture
def counted_gate(cli, small, tmp_path, monkeypatch):
    """The baseline counts a million, and the candidate each of `counts` in turn."""

    def run(counts):
        upcoming = itertools.cycle(counts)

        def count(trial, _):
            number = next(upcoming) if trial.adapter.name == "zuban" else 1_000_000
            return replace(trial.time(Timer.LAUNCHER), instructions=number)

        monkeypatch.setattr(gate, "available_counter", lambda: InstructionCounter.CACHEGRIND)
        monkeypatch.setattr(gate, "count_instructions", count)
        sides = ("--baseline", "ty", "--candidate", "zuban", "--output", tmp_path / "ab.json")
        ran = cli("ab", small, *sides, "--metric", "instructions", "--no-memory")
        return ran, GateResult.model_validate_json((tmp_path / "ab.json").read_text())

    return run


@pytest.mark.parametrize(
    ("counts", "verdict", "status", "words"),
    [
        ([1_010_000, 1_010_050], "slower", 1, "Failed: the candidate runs more instructions"),
        ([1_000_000, 1_000_050], "same", 0, "Passed: the same number of instructions"),
        ([950_000, 1_050_000], "inconclusive", 2, "Refused: the count of instructions is too"),
    ],
)
def test_three_pairs_decide_or_refuse(counted_gate, counts, verdict, status, words):
    ran, result = counted_gate(counts)
    assert (ran.exit_code, result.verdict, result.pairs) == (status, verdict, 3)
    assert (result.passed, result.unstable) == (status == 0, status == 2)
    assert words in ran.stdout
    assert "Instructions are not seconds" in ran.stdout


def test_a_machine_that_cannot_count_says_what_to_install(cli, small, monkeypatch):
    monkeypatch.setattr(gate, "available_counter", lambda: None)
    ran = cli("ab", small, "--baseline", "ty", "--candidate", "ty", "--metric", "instructions")
    assert (ran.exit_code, "Install valgrind" in ran.output) == (2, True)


def count_child(counter, folder, command):
    """The work is in a child of the counted process, which then exits 3."""
    folder.mkdir()
    invocation = Invocation(["/bin/sh", "-c", f"{command}; exit 3"], 300)
    return instructions.run_counted(invocation, counter, folder), instructions.total_in(folder)


@pytest.mark.skipif(shutil.which("valgrind") is None, reason="valgrind not installed")
def test_cachegrind_counts_child_processes_and_repeats(tmp_path):
    counts = []
    for name, turns in [("a", 1000), ("b", 1000), ("c", 2000)]:
        loop = f"/bin/sh -c 'i=0; while [ $i -lt {turns} ]; do i=$((i+1)); done'"
        raw, count = count_child(InstructionCounter.CACHEGRIND, tmp_path / name, loop)
        assert (raw.exit_code, raw.stderr) == (3, "")
        counts.append(count)
    assert counts[1] == pytest.approx(counts[0], rel=0.001)
    assert counts[2] == pytest.approx(2 * counts[0], rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="performance counters are Linux's")
def test_the_kernels_counter_follows_child_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(instructions, "HARDWARE_EVENT", PAGE_FAULTS)
    if instructions.available_counter() is not InstructionCounter.HARDWARE:
        pytest.skip("the kernel offers no performance counters")
    _, idle = count_child(InstructionCounter.HARDWARE, tmp_path / "a", ":")
    raw, busy = count_child(InstructionCounter.HARDWARE, tmp_path / "b", f"{sys.executable} -c 0")
    assert (raw.exit_code, busy > 3 * idle > 0) == (3, True)
