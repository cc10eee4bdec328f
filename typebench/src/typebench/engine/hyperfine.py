"""The cross-check: the same run, timed by hyperfine."""

import json
import shlex
import shutil
from dataclasses import replace

from typebench.contracts.scratch import scratch_folder
from typebench.engine.wrapper import Invocation, RawRun

_SIGNAL_OFFSET = 128


def run_under_hyperfine(invocation: Invocation) -> RawRun:
    """One run per call, so that rounds stay interleaved and every run's output is read."""
    with scratch_folder() as scratch:
        export = scratch / "export.json"
        hyperfine = [shutil.which("hyperfine") or "hyperfine", "-N", "--runs=1", "--style=none"]
        hyperfine += ["--ignore-failure", "--output=inherit", f"--export-json={export}"]
        raw = replace(invocation, argv=[*hyperfine, shlex.join(invocation.argv)]).run()
        if raw.exit_code:
            return replace(raw, env_error=not raw.timed_out)
        (result,) = json.loads(export.read_text())["results"]
    status = result["exit_codes"][0]
    signal = status - _SIGNAL_OFFSET if status > _SIGNAL_OFFSET else None
    return replace(
        raw,
        exit_code=-signal if signal else status,
        signal=signal,
        wall_s=result["times"][0],
        cpu_s=result["user"] + result["system"],
    )
