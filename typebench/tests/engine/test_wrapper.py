import os
import signal
import subprocess
import sys

import pytest

from typebench.contracts.taxonomy import ResultClass
from typebench.engine.processes import usable_cpus
from typebench.engine.wrapper import RawRun, classify_default, run_command

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
posix_only = pytest.mark.skipif(os.name != "posix", reason="signals are POSIX-specific")

FAMILY = """
import os, sys, time
if os.fork() == 0:
    open(sys.argv[1] + ".new", "w").write(str(os.getpid()))
    os.rename(sys.argv[1] + ".new", sys.argv[1])
    time.sleep(300)
while not os.path.exists(sys.argv[1]):
    time.sleep(0.01)
time.sleep(float(sys.argv[2]))
"""


def python(source, *arguments):
    return [sys.executable, "-I", "-S", "-c", source, *map(str, arguments)]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (RawRun(0, None, False, False, "", ""), "clean"),
        (RawRun(1, None, False, False, "", ""), "diagnostics"),
        (RawRun(2, None, False, False, "", ""), "failed{crash}"),
        (RawRun(-11, 11, False, False, "", ""), "failed{crash}"),
        (RawRun(-9, 9, False, False, "", ""), "failed{oom}"),
        (RawRun(137, None, False, oom=True, stdout="", stderr=""), "failed{oom}"),
        (
            RawRun(-6, 6, False, False, "", "FATAL ERROR: JavaScript heap out of memory"),
            "failed{oom}",
        ),
        (RawRun(1, None, False, False, "", "Traceback\nMemoryError"), "failed{oom}"),
        (RawRun(0, 9, True, False, "", ""), "failed{timeout}"),
        (RawRun(127, None, False, False, "", "", env_error=True), "failed{env}"),
    ],
)
def test_classify_default_gives_the_stored_class(raw, expected):
    assert classify_default(raw).value == expected


def test_run_command_captures_output_status_and_time():
    source = "import sys, time; time.sleep(.05); print('out'); sys.exit('err')"
    raw = run_command(python(source), timeout=60)
    assert (raw.exit_code, raw.signal, raw.stdout, raw.stderr) == (1, None, "out\n", "err\n")
    assert raw.wall_s >= 0.05
    assert raw.cpu_s > 0
    assert not raw.timed_out


def test_run_command_reports_env_error_for_missing_binary(tmp_path):
    raw = run_command([str(tmp_path / "absent")], timeout=60)
    assert classify_default(raw) == ResultClass.FAILED_ENV
    assert "absent" in raw.stderr


@posix_only
def test_run_command_records_the_signal():
    assert run_command(python("import os; os.kill(os.getpid(), 11)"), timeout=60).signal == 11


@posix_only
def test_run_command_timeout_kills_the_whole_group(tmp_path, wait_until, is_running):
    child = tmp_path / "child"
    raw = run_command(
        python(FAMILY, child, 300), timeout=0.01, watch=lambda _: wait_until(child.exists)
    )
    assert classify_default(raw) == ResultClass.FAILED_TIMEOUT
    wait_until(lambda: not is_running(int(child.read_text())))


@linux_only
@pytest.mark.parametrize("parent_sleeps", [0, 300])
def test_a_child_that_leaves_the_group_dies_too(tmp_path, parent_sleeps, wait_until, is_running):
    child = tmp_path / "child"
    daemon = FAMILY.replace("== 0:\n", "== 0:\n    os.setsid()\n")
    timeout = 0.01 if parent_sleeps else 60
    run_command(
        python(daemon, child, parent_sleeps), timeout, watch=lambda _: wait_until(child.exists)
    )
    assert not is_running(int(child.read_text()))


def test_run_command_works_again_after_a_timeout():
    assert run_command(["sleep", "300"], timeout=0.001).timed_out
    assert run_command(["echo", "next"], timeout=60).stdout == "next\n"


@posix_only
def test_run_command_kills_stragglers_after_a_normal_exit(tmp_path, wait_until, is_running):
    child = tmp_path / "child"
    assert run_command(python(FAMILY, child, 0), timeout=60).exit_code == 0
    wait_until(lambda: not is_running(int(child.read_text())))


@posix_only
@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_harness_kills_the_whole_group(tmp_path, blow, wait_until, is_running):
    child = tmp_path / "child"
    source = (
        "import signal; signal.signal(2, signal.default_int_handler)\n"
        "from typebench.engine.wrapper import run_command\n"
        f"run_command({python(FAMILY, child, 300)!r}, 300)"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", source], env=environment) as harness:
        wait_until(child.exists)
        assert is_running(int(child.read_text()))
        harness.send_signal(blow)
    wait_until(lambda: not is_running(int(child.read_text())))


@linux_only
def test_cpu_time_includes_workers_that_nobody_waits_for():
    source = """
import os, time
done, tell = os.pipe()
if os.fork() == 0:
    while time.process_time() < 0.2: pass
    os.write(tell, b"x")
    time.sleep(300)
os.read(done, 1)
"""
    assert run_command(python(source), timeout=60).cpu_s >= 0.19


@linux_only
def test_pinning_is_claimed_only_when_it_happened():
    show = python("import os; print(sorted(os.sched_getaffinity(0)))")
    cpu = usable_cpus()[-1]
    pinned = run_command(show, 60, cpus=[cpu])
    assert (pinned.pinned_cpus, pinned.stdout) == ((cpu,), f"[{cpu}]\n")
    assert run_command(show, 60).pinned_cpus is None
    assert run_command(show, 60, cpus=[1000]).pinned_cpus is None
    assert run_command(show, 60, cpus=[cpu, 1000]).pinned_cpus is None


def test_peak_memory_floor_does_not_follow_the_harness():
    ballast = b"x" * (200 << 20)
    raw = run_command(["true"], 60, watch=lambda _: None)
    assert raw.largest_process_bytes < len(ballast) / 5


@pytest.mark.parametrize("module", ["wrapper", "memory.peak", "calibration"])
def test_measured_path_imports_nothing_heavy(module):
    source = (
        f"import sys, typebench.engine.{module}\n"
        "print({'pydantic', 'scipy', 'numpy', 'rich', 'typer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "set()\n"
