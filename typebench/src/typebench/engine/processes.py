"""Cores and process trees."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil


def usable_cpus() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def busy_seconds(cpus: Sequence[int]) -> float:
    """How long these cores have been anything but idle since the machine started."""
    chosen = [times for cpu, times in enumerate(psutil.cpu_times(percpu=True)) if cpu in cpus]
    return sum(t.user + t.nice + t.system + getattr(t, "steal", 0) for t in chosen)


def tree_total(pid: int, read: Callable[[psutil.Process], float], *, with_root: bool) -> float:
    """Sum over a process's descendants. Any of them may exit while we look."""
    total = 0.0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        descendants = root.children(recursive=True)
        for process in [root, *descendants] if with_root else descendants:
            with suppress(psutil.Error):
                total += read(process)
    return total


def kill_descendants(pid: int) -> None:
    """Reaches those that have left the process group, too."""
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
