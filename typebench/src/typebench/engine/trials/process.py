"""A checker that stays running between edits: a language server or a daemon."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from typebench.engine.processes import kill_descendants, tree_total

_QUIET_S = 0.25
_LONGEST_SETTLING_S = 60


@contextmanager
def _affinity(cpus: Sequence[int]) -> Generator[tuple[int, ...] | None]:
    """Pins this thread for a moment, so that a child starts pinned."""
    if not cpus or sys.platform != "linux":
        yield None
        return
    before = os.sched_getaffinity(0)
    with suppress(OSError):
        os.sched_setaffinity(0, cpus)
    try:
        yield tuple(cpus) if os.sched_getaffinity(0) == set(cpus) else None
    finally:
        os.sched_setaffinity(0, before)


class Resident:
    """Its errors go to `log`, and so does its output unless `stdout` is given."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        root: Path,
        env: Mapping[str, str],
        cpus: Sequence[int],
        log: Path,
        stdin: int = subprocess.DEVNULL,
        stdout: int | None = None,
    ) -> None:
        with log.open("wb") as errors, _affinity(cpus) as self.pinned_cpus:
            self.started = time.perf_counter()
            self._process = subprocess.Popen(
                argv,
                cwd=root,
                env=env,
                stdin=stdin,
                stdout=errors if stdout is None else stdout,
                stderr=errors,
                start_new_session=True,
            )
        self.pid = self._process.pid

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def stop(self, grace_s: float = 0) -> int:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_s)
        if self._process.returncode is None:
            kill_descendants(self.pid)
        with suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)
        return self._process.wait()

    def settle(self, pause: Callable[[float], None] = time.sleep) -> None:
        """Wait for background work to end, so that it is not charged to the next request."""
        used, give_up = -1.0, time.monotonic() + _LONGEST_SETTLING_S
        while time.monotonic() < give_up:
            before = used
            used = tree_total(self.pid, lambda p: sum(p.cpu_times()[:2]), with_root=True)
            if used - before < 0.05 * _QUIET_S:
                return
            pause(_QUIET_S)
