"""What one process did, and the classification that holds for any checker."""

import re
import signal
from dataclasses import dataclass

from typebench.contracts.taxonomy import ResultClass

MAX_DETAIL_CHARACTERS = 2000

# Python, V8 and Rust, in that order.
_OUT_OF_MEMORY = re.compile(
    r"^(?:MemoryError\b|FATAL ERROR: .*JavaScript heap out of memory|memory allocation of \d)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class RawRun:
    exit_code: int
    signal: int | None
    timed_out: bool
    oom: bool
    stdout: str
    stderr: str
    env_error: bool = False
    wall_s: float = 0.0
    cpu_s: float = 0.0
    largest_process_bytes: int = 0
    # The CPUs that the kernel confirmed, where pinning was asked for and worked.
    pinned_cpus: tuple[int, ...] | None = None


def classify_default(raw: RawRun) -> ResultClass:
    """Classify by how the process ended. Adapters add what its output says."""
    if raw.env_error:
        return ResultClass.FAILED_ENV
    if raw.timed_out:
        return ResultClass.FAILED_TIMEOUT
    # A SIGKILL that we did not send comes, almost always, from the kernel's OOM killer.
    if raw.oom or raw.signal == signal.SIGKILL:
        return ResultClass.FAILED_OOM
    if raw.signal is None and raw.exit_code == 0:
        return ResultClass.CLEAN
    if _OUT_OF_MEMORY.search(raw.stderr):
        return ResultClass.FAILED_OOM
    if raw.signal is None and raw.exit_code == 1:
        return ResultClass.DIAGNOSTICS
    return ResultClass.FAILED_CRASH


def excerpt(text: str) -> str:
    """Causes are printed first by some programs and last by others."""
    text, half = text.strip(), MAX_DETAIL_CHARACTERS // 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n[...]\n{text[-half:]}"
