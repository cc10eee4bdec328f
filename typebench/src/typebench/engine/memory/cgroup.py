"""A throwaway cgroup v2, whose peak memory the kernel tracks exactly."""

import os
import uuid
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

MOUNT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def delegated_parent() -> Path | None:
    """Our cgroup or its parent, if we may put children with a memory controller there.

    A cgroup that holds processes cannot pass controllers on, so it is usually the parent.
    """
    with suppress(OSError, StopIteration):
        line = next(line for line in MEMBERSHIP.read_text().splitlines() if line[:3] == "0::")
        own = MOUNT / line[3:].lstrip("/")
        for group in (own, own.parent):
            if (
                "memory" in (group / "cgroup.subtree_control").read_text().split()
                and os.access(group, os.W_OK)
                and os.access(group / "cgroup.procs", os.W_OK)
            ):
                return group
    return None


def _unique_name() -> str:
    return f"typebench-{uuid.uuid4().hex}"


@contextmanager
def temporary() -> Generator[Path | None]:
    """None where there is no usable one. `memory.peak` needs Linux 5.19."""
    parent = delegated_parent()
    if parent is None:
        yield None
        return
    group = parent / _unique_name()
    with suppress(OSError):
        group.mkdir()
    try:
        yield group if (group / "memory.peak").exists() else None
    finally:
        with suppress(OSError):
            group.rmdir()


def peak_bytes(group: Path) -> int:
    return int((group / "memory.peak").read_text())


def saw_oom_kill(group: Path) -> bool:
    events = dict(line.split() for line in (group / "memory.events").read_text().splitlines())
    return events.get("oom_kill", "0") != "0"
