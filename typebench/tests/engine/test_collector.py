import itertools
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from typebench.adapters.stub import StubAdapter
from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import RunResult
from typebench.contracts.runconfig import Settings
from typebench.contracts.taxonomy import FailurePhase, ResultClass, Scenario, ThreadMode, Timer
from typebench.engine import collector
from typebench.engine.collector import run_single
from typebench.engine.trials.base import Observation
from typebench.stats.ranking import rank

needs_hyperfine = pytest.mark.skipif(not shutil.which("hyperfine"), reason="no hyperfine")
TIMERS = [Timer.LAUNCHER, pytest.param(Timer.HYPERFINE, marks=needs_hyperfine)]


def measure(adapter, thread_mode=ThreadMode.ALL_CORES, timeout=60, **settings):
    return run_single(
        adapter,
        project="demo",
        thread_mode=thread_mode,
        warmup=1,
        runs=2,
        timeout=timeout,
        **settings,
    )


@pytest.mark.parametrize("timer", TIMERS)
def test_run_single_diagnostics_records_counts_samples_and_memory(timer):
    result = measure(StubAdapter(exit_code=1, diagnostics=3, files=7, sleep=0.03), timer=timer)
    assert result.result_class == ResultClass.DIAGNOSTICS
    assert (result.diagnostics, result.files, result.failure_phase) == (3, 7, None)
    assert [sample.round for sample in result.samples] == [0, 1]
    assert result.timing.wall_s.value >= 0.03
    assert result.timing.timer == timer
    assert result.memory.peak_bytes > 2**20
    assert RunResult.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(
    ("adapter", "timeout", "expected"),
    [
        (StubAdapter(exit_code=2), 60, ResultClass.FAILED_CRASH),
        (StubAdapter(signal=11), 60, ResultClass.FAILED_CRASH),
        (StubAdapter(signal=9), 60, ResultClass.FAILED_OOM),
        (StubAdapter(sleep=300), 0.2, ResultClass.FAILED_TIMEOUT),
        (StubAdapter(missing_binary=True), 60, ResultClass.FAILED_ENV),
    ],
)
def test_run_single_records_every_failure_without_timing(adapter, timeout, expected):
    result = measure(adapter, timeout=timeout)
    assert (result.result_class, result.failure_phase) == (expected, FailurePhase.PROBE)
    assert result.error_detail
    assert result.timing is None
    assert RunResult.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize("timer", TIMERS)
@pytest.mark.parametrize(
    ("good_runs", "phase", "samples"), [(1, "timing", 0), (3, "timing", 1), (4, "memory", 2)]
)
def test_run_single_late_failure_keeps_phase_and_samples(
    tmp_path, timer, good_runs, phase, samples
):
    adapter = StubAdapter(state_file=str(tmp_path / "count"), fail_after_runs=good_runs)
    result = measure(adapter, timer=timer)
    assert (result.result_class, result.failure_phase) == (ResultClass.FAILED_CRASH, phase)
    assert len(result.samples) == samples
    assert "failing after" in result.error_detail
    assert result.timing is None


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (subprocess.CalledProcessError(1, "timer", stderr="it died"), ResultClass.FAILED_CRASH),
        (ValueError("it died"), ResultClass.FAILED_ENV),
    ],
)
def test_run_single_timer_error_is_recorded(monkeypatch, error, expected):
    def fail(*_):
        raise error

    monkeypatch.setattr(collector, "run_timing", fail)
    result = measure(StubAdapter())
    assert (result.result_class, result.failure_phase) == (expected, FailurePhase.TIMING)
    assert result.real_exit_code == 0
    assert "it died" in result.error_detail


def test_run_single_without_hyperfine_says_so(monkeypatch):
    monkeypatch.setattr(collector.shutil, "which", lambda _: None)
    with pytest.raises(TypebenchError, match="not installed"):
        measure(StubAdapter(), timer=Timer.HYPERFINE)


def test_run_single_throughput_needs_the_expected_file_count():
    assert measure(StubAdapter(files=1)).timing.lines_per_s is not None
    assert measure(StubAdapter(files=2)).timing.lines_per_s is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins")
def test_run_single_claims_pinning_only_if_it_happened(monkeypatch):
    pinned, free = measure(StubAdapter(), ThreadMode.PINNED), measure(StubAdapter())
    assert (len(pinned.pinned_cpus), pinned.thread_cap) == (1, "hard")
    assert (free.pinned_cpus, free.thread_cap) == (None, "none")
    monkeypatch.setattr(collector, "usable_cpus", lambda: [1000])
    refused = measure(StubAdapter(), ThreadMode.PINNED)
    assert (refused.pinned_cpus, refused.thread_cap) == (None, "soft")


@pytest.mark.parametrize("stopped_at", [None, 3, 6])
@pytest.mark.parametrize(
    ("budget", "rounds", "memory_runs"), [(None, [5, 5], [3, 3]), (50, [5, 2], [3, 2])]
)
def test_a_slow_checker_sits_out_once_its_budget_is_spent(
    monkeypatch, budget, rounds, memory_runs, stopped_at
):
    settings = Settings(runs=5, warmup=0, checker_budget=budget)
    conditions = collector.conditions_for(settings, ThreadMode.ALL_CORES, Scenario.COLD)
    entrants = [
        collector.Entrant(
            StubAdapter(),
            collector._placeholder_project(),
            collector.blank_result("stub", version, "stub", "demo", conditions),
        )
        for version in ("fast", "slow")
    ]
    calls = itertools.count()

    def timing(trial, timer):
        if next(calls) == stopped_at:
            raise KeyboardInterrupt
        wall_s = 60 if trial.adapter is entrants[1].adapter else 1
        return Observation(ResultClass.CLEAN, wall_s=wall_s)

    monkeypatch.setattr(collector, "run_timing", timing)
    for _ in range(2):
        with suppress(KeyboardInterrupt), collector.contenders(entrants, conditions) as field:
            collector.collect(field, settings)
    results = [entrant.result for entrant in entrants]
    assert [len(result.samples) for result in results] == rounds
    assert [len(result.memory.samples) for result in results] == memory_runs
    rank(results)
    assert results[1].ratio.value == pytest.approx(60)
