"""What this machine can measure. Each answer comes from trying it."""

import shutil
import sys
from dataclasses import dataclass

from typebench.contracts.taxonomy import MemoryMethod
from typebench.engine.machine import describe_machine
from typebench.engine.memory.peak import memory_method
from typebench.engine.processes import usable_cpus
from typebench.engine.trials.instructions import available_counter
from typebench.engine.wrapper import run_command
from typebench.provision.environments import cache_dir

_MEMORY = {
    MemoryMethod.CGROUP: "cgroup v2 memory.peak of the whole process tree",
    MemoryMethod.PSS: "PSS sampled over the process tree (no writable cgroup v2 with memory.peak)",
    MemoryMethod.RSS: "RSS sampled over the process tree; pages that workers share count twice",
}


@dataclass(frozen=True)
class Capability:
    name: str
    available: bool
    detail: str


def examine() -> list[Capability]:
    machine = describe_machine()
    trial = run_command([sys.executable, "-I", "-S", "-c", ""], 60, cpus=usable_cpus()[-1:])
    method = memory_method()
    counter = available_counter()
    quiet = machine.load_average < machine.cores / 2

    def either(name: str, available: object, yes: str, no: str) -> Capability:
        return Capability(name, bool(available), yes if available else no)

    return [
        Capability("Machine", True, f"{machine.cpu}, {machine.cores} cores, {machine.system}"),
        either("Wall and CPU time", not trial.exit_code, "posix_spawn and wait4", trial.stderr),
        Capability("Peak memory", method is not MemoryMethod.RSS, f"{method}: {_MEMORY[method]}"),
        either(
            "Core pinning",
            trial.pinned_cpus,
            "confirmed by the kernel",
            "not on this system; --cores sets only the checkers' own thread flags",
        ),
        either(
            "Cross-check", shutil.which("hyperfine"), "--timer hyperfine", "install hyperfine 1.14+"
        ),
        either("Instruction counts", counter, f"{counter} counter", "install valgrind"),
        either("Git revisions", shutil.which("git"), "git is installed", "install git"),
        either(
            "Quiet machine",
            quiet,
            f"load average {machine.load_average}",
            f"load average {machine.load_average}; stop other work for narrower intervals",
        ),
        Capability("Cache", True, str(cache_dir())),
    ]
