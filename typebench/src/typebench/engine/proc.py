"""Cores and process trees."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

import psutil


def usable_cpus() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def tree_total(pid: int, read: Callable[[psutil.Process], float], *, with_root: bool) -> float:
    """Sum over a process's descendants. Any of them may exit while we look."""
    total = 0.0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root] * with_root + root.children(recursive=True):
            with suppress(psutil.Error):
                total += read(process)
    return total
