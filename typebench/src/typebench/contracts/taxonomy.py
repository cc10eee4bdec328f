"""The stored vocabulary. Standard library only: the process wrapper imports it."""

from enum import StrEnum


class ResultClass(StrEnum):
    CLEAN = "clean"
    DIAGNOSTICS = "diagnostics"
    FAILED_ENV = "failed{env}"
    FAILED_CRASH = "failed{crash}"
    FAILED_TIMEOUT = "failed{timeout}"
    FAILED_OOM = "failed{oom}"

    @property
    def failed(self) -> bool:
        return self not in (ResultClass.CLEAN, ResultClass.DIAGNOSTICS)


class FailurePhase(StrEnum):
    # The project's sources or environment are at fault, and no checker is.
    PROJECT = "project"
    INSTALL = "install"
    PROBE = "probe"
    PROOF = "proof"
    TIMING = "timing"
    MEMORY = "memory"


class ThreadMode(StrEnum):
    ALL_CORES = "all-cores"
    PINNED = "pinned"


class Scenario(StrEnum):
    COLD = "cold"
    WARM = "warm"
    EDIT = "edit"
    LSP_START = "lsp-start"
    LSP_EDIT = "lsp-edit"
    LOOP = "loop"

    @property
    def uses_cache(self) -> bool:
        return self in (Scenario.WARM, Scenario.EDIT)

    @property
    def uses_server(self) -> bool:
        return self in (Scenario.LSP_START, Scenario.LSP_EDIT, Scenario.LOOP)


class Route(StrEnum):
    """A way to get a checker's answer after an edit."""

    SERVER = "language server"
    DAEMON = "daemon"
    COMMAND = "command line"


class Metric(StrEnum):
    TIME = "time"
    INSTRUCTIONS = "instructions"


class InstructionCounter(StrEnum):
    HARDWARE = "hardware"
    CACHEGRIND = "cachegrind"


class Timer(StrEnum):
    LAUNCHER = "launcher"
    HYPERFINE = "hyperfine"


class MemoryMethod(StrEnum):
    CGROUP = "cgroup-v2-peak"
    PSS = "sampled-pss"
    RSS = "sampled-rss"


class Verdict(StrEnum):
    FASTER = "faster"
    SLOWER = "slower"
    SMALLER = "smaller"
    LARGER = "larger"
    SAME = "same"
    INCONCLUSIVE = "inconclusive"
