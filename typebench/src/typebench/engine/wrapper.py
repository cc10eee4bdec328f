"""Runs one command through the launcher. Standard library only, like the launcher itself."""

import atexit
import marshal
import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from typebench.contracts.outcome import RawRun, classify_default
from typebench.contracts.scratch import scratch_folder

__all__ = ["WATCH_INTERVAL_S", "Invocation", "RawRun", "classify_default", "run_command"]

WATCH_INTERVAL_S = 0.005
_LAUNCHER = Path(__file__).parents[1] / "_internal" / "launcher.py"


class _Launcher:
    def __init__(self) -> None:
        theirs, ours = os.pipe()
        self.lifeline = os.fdopen(ours, "wb")
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", _LAUNCHER, str(theirs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[theirs],
            start_new_session=True,
        )
        os.close(theirs)
        assert self.process.stdin and self.process.stdout
        self.requests, self.reports = self.process.stdin, self.process.stdout

    def close(self) -> None:
        """Returns once whatever it was running is dead."""
        self.lifeline.close()
        self.process.communicate()


# Starting a launcher takes longer than a fast checker's whole run, so idle ones are kept. They
# are kept by CPU set, because a launcher stays pinned.
_idle: dict[tuple[int, ...], _Launcher] = {}


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.popitem()[1].close()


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
    """Never raises for anything the command does, and leaves nothing that it started running.

    `watch` is called every few milliseconds with the launcher's process id.

    >>> run_command(["echo", "hello"], timeout=60).stdout
    'hello\\n'
    """
    # Memory runs get a new one, which has no other descendants and belongs to no other cgroup.
    reusable = not (watch or cgroup)
    with scratch_folder() as scratch:
        stdout, stderr = scratch / "out", scratch / "err"
        place = (str(cwd.absolute()), list(cpus), str(cgroup or ""))
        variables = dict(os.environ if env is None else env)
        request = marshal.dumps((list(argv), variables, *place, str(stdout), str(stderr)))
        launcher = (_idle.pop(tuple(cpus), None) if reusable else None) or _Launcher()
        try:
            report, timed_out = _launch(launcher, request, timeout, watch)
            if reusable and not timed_out and "error" not in report:
                _idle.setdefault(tuple(cpus), launcher)
        finally:
            if launcher not in _idle.values():
                launcher.close()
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


@dataclass(frozen=True)
class Invocation:
    """A command and where to run it, for the instruments that wrap or watch it."""

    argv: Sequence[str]
    timeout: float
    cwd: Path = field(default_factory=Path)
    env: Mapping[str, str] | None = None
    cpus: Sequence[int] = ()

    def run(
        self, *, cgroup: Path | None = None, watch: Callable[[int], None] | None = None
    ) -> RawRun:
        return run_command(
            self.argv,
            self.timeout,
            cwd=self.cwd,
            env=self.env,
            cpus=self.cpus,
            cgroup=cgroup,
            watch=watch,
        )


def _launch(
    launcher: _Launcher, request: bytes, timeout: float, watch: Callable[[int], None] | None
) -> tuple[dict[str, Any], bool]:
    """The launcher's report, and whether the deadline passed first."""
    deadline = time.monotonic() + timeout
    finished = False
    try:
        launcher.requests.write(request)
        launcher.requests.flush()
        while not finished and (remaining := deadline - time.monotonic()) > 0:
            if watch:
                watch(launcher.process.pid)
            pause = WATCH_INTERVAL_S if watch else remaining
            finished = bool(select.select([launcher.reports], [], [], pause)[0])
        if not finished:
            launcher.lifeline.close()
        return marshal.load(launcher.reports), not finished
    except (BrokenPipeError, EOFError):
        return {"error": "The launcher died. Check the memory and process limits."}, False
