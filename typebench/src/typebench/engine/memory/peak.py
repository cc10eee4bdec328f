"""Peak memory of a whole process tree. Sampling costs CPU, so these runs are never timed."""

import sys
from dataclasses import dataclass, replace

import psutil

from typebench.contracts.taxonomy import MemoryMethod
from typebench.engine.memory import cgroup
from typebench.engine.processes import tree_total
from typebench.engine.wrapper import Invocation, RawRun


@dataclass(frozen=True)
class Peak:
    bytes: int
    method: MemoryMethod


def sampling_method() -> MemoryMethod:
    return MemoryMethod.PSS if sys.platform == "linux" else MemoryMethod.RSS


def memory_method() -> MemoryMethod:
    with cgroup.temporary() as group:
        return MemoryMethod.CGROUP if group else sampling_method()


def _resident_bytes(process: psutil.Process) -> float:
    # PSS divides shared pages among their users, so a sum over workers counts each once.
    if sys.platform == "linux":
        return process.memory_full_info().pss
    return process.memory_info().rss


class TreeSampler:
    def __init__(self, *, with_root: bool) -> None:
        self._with_root = with_root
        self._highest = 0

    def __call__(self, pid: int) -> None:
        total = tree_total(pid, _resident_bytes, with_root=self._with_root)
        self._highest = max(self._highest, int(total))

    def peak(self, at_least: int = 0) -> Peak:
        return Peak(max(self._highest, at_least), sampling_method())


def run_for_memory(invocation: Invocation) -> tuple[RawRun, Peak]:
    with cgroup.temporary() as group:
        if group:
            raw = invocation.run(cgroup=group)
            # The kernel may yet refuse to let us join, which is no fault of the checker's.
            if not raw.env_error:
                peak = Peak(cgroup.peak_bytes(group), MemoryMethod.CGROUP)
                return replace(raw, oom=cgroup.saw_oom_kill(group)), peak
    sampler = TreeSampler(with_root=False)
    raw = invocation.run(watch=sampler)
    # The kernel's high-water mark for the largest process catches a spike between samples.
    return raw, sampler.peak(at_least=raw.largest_process_bytes)
