"""Each side of a comparison runs in a single-threaded process, whose memory is its own."""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any


def report_timing(work: Callable[[], object], repeats: int, warm_ups: int = 1) -> None:
    """Print the median seconds of `work`, for `run_side` to read."""
    walls, processors = [], []
    for _ in range(warm_ups + repeats):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        processors.append(time.process_time() - processor)
    timing = {
        "seconds": statistics.median(walls[warm_ups:]),
        "cpu_seconds": statistics.median(processors[warm_ups:]),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    print(json.dumps(timing))


def run_side(script: str, *arguments: object, python: str = sys.executable) -> Any:
    command = [python, script, "--side", *map(str, arguments)]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def describe(timing: dict[str, float]) -> str:
    return (
        f"{timing['seconds']:.3f} s ({timing['cpu_seconds']:.3f} CPU), {timing['peak_mb']:.0f} MB"
    )


def main(
    compare: Callable[[str], None], sides: dict[str, Callable[..., None]], usage: str | None
) -> None:
    match sys.argv[1:]:
        case ["--side", name, *arguments]:
            sides[name](*arguments)
        case [peer] if not peer.startswith("-"):
            compare(peer)
        case _:
            raise SystemExit(usage)


def print_ratio(peer: str, own: dict[str, float], other: dict[str, float]) -> None:
    print(f"ours {describe(own)}; {peer} {describe(other)}")
    print(f"ratio {other['seconds'] / own['seconds']:.2f}")
