"""Times a fixed workload, so that a trend shows when the machine, and not a checker, changed."""

import sys
from pathlib import Path

from typebench.engine.wrapper import run_command

RUNS = 5
_WORKLOAD = Path(__file__).parents[1] / "_internal" / "workload.py"


def calibrate() -> list[float]:
    argv = [sys.executable, "-S", str(_WORKLOAD)]
    runs = [run_command(argv, timeout=120, env={"PYTHONHASHSEED": "0"}) for _ in range(RUNS)]
    return [run.wall_s for run in runs if run.exit_code == 0]
