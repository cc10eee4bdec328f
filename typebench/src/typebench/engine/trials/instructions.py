"""Counts the instructions that a checker and its children execute outside the kernel."""

import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from typebench.contracts.scratch import scratch_folder
from typebench.contracts.taxonomy import InstructionCounter
from typebench.engine.trials.base import Observation
from typebench.engine.trials.command import CommandTrial
from typebench.engine.wrapper import Invocation, RawRun

# PERF_TYPE_HARDWARE and PERF_COUNT_HW_INSTRUCTIONS.
HARDWARE_EVENT = (0, 1)
_COUNTER_SCRIPT = Path(__file__).parents[2] / "_internal" / "counter.py"


def _prefix(counter: InstructionCounter, folder: Path) -> list[str]:
    """A command that runs another, and leaves a `count-*` file in `folder` for each process."""
    if counter is InstructionCounter.HARDWARE:
        event = map(str, HARDWARE_EVENT)
        return [sys.executable, "-I", "-S", str(_COUNTER_SCRIPT), *event, str(folder / "count-all")]
    return [
        shutil.which("valgrind") or "valgrind",
        "--tool=cachegrind",
        "--cache-sim=no",
        "--trace-children=yes",
        # Following branches ahead of time counts instructions that never ran: 0.2% of ty's.
        "--vex-guest-chase=no",
        "--vex-iropt-level=1",
        f"--log-file={folder}/log-%p",
        f"--cachegrind-out-file={folder}/count-%p",
    ]


def run_counted(invocation: Invocation, counter: InstructionCounter, folder: Path) -> RawRun:
    # Python's hashes would otherwise differ in each run, and with them the work of its tables.
    env = {**(invocation.env or {}), "PYTHONHASHSEED": "0"}
    return replace(invocation, argv=[*_prefix(counter, folder), *invocation.argv], env=env).run()


def total_in(folder: Path) -> int:
    return sum(
        int(count)
        for report in folder.glob("count-*")
        for count in re.findall(rb"^summary: (\d+)", report.read_bytes(), re.MULTILINE)
    )


def available_counter() -> InstructionCounter | None:
    """The processor's own counter if the kernel offers it, which few virtual machines do."""
    with scratch_folder() as folder:
        run_counted(Invocation(["/bin/sh", "-c", ":"], 60), InstructionCounter.HARDWARE, folder)
        if total_in(folder):
            return InstructionCounter.HARDWARE
    return InstructionCounter.CACHEGRIND if shutil.which("valgrind") else None


def count_instructions(trial: CommandTrial, counter: InstructionCounter) -> Observation:
    """A run that is verified like any other, and carries its count in place of a time."""
    with scratch_folder() as folder:
        seen = trial.run(lambda invocation: run_counted(invocation, counter, folder))
        count = total_in(folder)
    if seen.result_class.failed:
        return seen
    if not count:
        return seen.short_of_work(f"The {counter} counter missed part of the run. Pass --cores 1.")
    return replace(seen, instructions=count)
