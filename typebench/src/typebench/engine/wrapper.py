"""Runs one command through the launcher. Standard library only, like the launcher itself."""

import marshal
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from os import environ
from pathlib import Path
from typing import Any

from typebench.contracts.outcome import RawRun, classify_default

__all__ = ["WATCH_INTERVAL_S", "RawRun", "classify_default", "run_command"]

WATCH_INTERVAL_S = 0.005
_LAUNCHER = Path(__file__).parents[1] / "_internal" / "launcher.py"


def run_command(
    argv: Sequence[str],
    timeout: float,
    *,
    cwd: Path = Path(),
    env: Mapping[str, str] | None = None,
    cpus: Sequence[int] = (),
    cgroup: Path | None = None,
    watch: Callable[[int], None] | None = None,
) -> RawRun:
    """Never raises for anything the command does, and leaves nothing of its group running.

    `watch` is called every few milliseconds with the launcher's process id.
    """
    with tempfile.TemporaryDirectory(prefix="typebench-") as scratch:
        request, stdout, stderr = (Path(scratch, name) for name in ("request", "out", "err"))
        place = (str(cwd), list(cpus), str(cgroup or ""))
        variables = dict(environ if env is None else env)
        request.write_bytes(
            marshal.dumps((list(argv), variables, *place, str(stdout), str(stderr)))
        )
        report, timed_out = _launch(request, timeout, watch)
        if "error" in report:
            return RawRun(127, None, False, False, "", report["error"], env_error=True)
        return RawRun(
            signal=-report["exit_code"] if report["exit_code"] < 0 else None,
            timed_out=timed_out,
            oom=False,
            stdout=stdout.read_text("utf-8", "replace"),
            stderr=stderr.read_text("utf-8", "replace"),
            **report,
        )


def _launch(
    request: Path, timeout: float, watch: Callable[[int], None] | None
) -> tuple[dict[str, Any], bool]:
    launcher = subprocess.Popen(
        [sys.executable, "-I", "-S", _LAUNCHER, request],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert launcher.stdout
    deadline = time.monotonic() + timeout
    finished = False
    try:
        while not finished and (remaining := deadline - time.monotonic()) > 0:
            if watch:
                watch(launcher.pid)
            pause = WATCH_INTERVAL_S if watch else remaining
            finished = bool(select.select([launcher.stdout], [], [], pause)[0])
    finally:
        # This closes the launcher's input, its cue to kill whatever still runs.
        report, complaint = launcher.communicate()
    if not report:
        cause = complaint.decode(errors="replace")
        return {"error": f"The launcher ended with status {launcher.returncode}. {cause}"}, False
    return marshal.loads(report), not finished
