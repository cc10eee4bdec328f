"""The harness's own error: timing bias, memory accuracy and overhead. Needs an idle machine."""

import argparse
import json
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from typebench.contracts.taxonomy import Scenario
from typebench.corpus.projects import locate, prepare
from typebench.engine.memory.peak import run_for_memory
from typebench.engine.processes import usable_cpus
from typebench.engine.trials.base import Conditions
from typebench.engine.trials.command import CommandTrial
from typebench.engine.wrapper import Invocation, run_command
from typebench.provision.checkers import install, parse_spec

# The real command, with a tally of the time spent inside checkers.
TALLIED = """
import atexit, sys
from typebench.cli import main
from typebench.engine import wrapper
launch, inside = wrapper._launch, []
def tallied(*arguments):
    report, timed_out = launch(*arguments)
    inside.append(report["wall_s"])
    return report, timed_out
wrapper._launch = tallied
atexit.register(lambda: print(len(inside), sum(inside)))
main()
"""
WORKERS = """
import os, sys, time
for _ in range(3):
    if os.fork() == 0:
        held = b"x" * (int(sys.argv[1]) << 20)
        time.sleep(1.5)
        os._exit(0)
for _ in range(3):
    os.wait()
"""


def bias(name: str, argv: list[str], rounds: int, cwd: Path, env: dict[str, str]) -> None:
    """hyperfine runs on its own here, outside our launcher, in shuffled pairs with it."""
    export = cwd / "hyperfine.json"

    def by_hyperfine() -> float:
        command = [shutil.which("hyperfine"), "-N", "-i", "--runs=1", f"--export-json={export}"]
        subprocess.run([*command, shlex.join(argv)], cwd=cwd, env=env, capture_output=True)
        return json.loads(export.read_text())["results"][0]["times"][0]

    def by_launcher() -> float:
        return run_command(argv, 60, cwd=cwd, env=env).wall_s

    shuffler = random.Random(0)
    times = {by_hyperfine: [], by_launcher: []}
    for _ in range(rounds):
        for method in shuffler.sample(list(times), 2):
            times[method].append(1000 * method())
    peer, ours = times.values()
    differences = sorted(a - b for a, b in zip(ours, peer, strict=True))
    # The 95% interval for a median, from order statistics.
    reach = round(0.98 * rounds**0.5)
    low, high = differences[rounds // 2 - reach], differences[rounds // 2 + reach]
    difference, reference = statistics.median(differences), statistics.median(peer)
    print(
        f"{name}: {rounds} pairs, hyperfine {reference:.2f} ms, "
        f"launcher {statistics.median(ours):.2f} ms, paired difference {difference:+.2f} ms "
        f"({low:+.2f} to {high:+.2f}), {difference / reference:+.1%}",
        flush=True,
    )


def biases(scratch: Path) -> None:
    bias("true", [shutil.which("true")], 200, scratch, {})
    (scratch / "small").mkdir()
    for name in ("__init__.py", "a.py"):
        (scratch / "small" / name).write_text("x: int = 1\n")
    for name, rounds in ((str(scratch / "small"), 200), ("click", 100)):
        project = prepare(locate(name))
        conditions = Conditions(Scenario.COLD, len(usable_cpus()), (), 60)
        trial = CommandTrial(install(parse_spec("ty")), project, conditions, scratch / "trial")
        trial.stage(project.files)
        label = f"ty on {project.info.files} files"
        bias(label, trial.command(), rounds, trial.config.root, trial.variables())


def memory() -> None:
    idle, loaded = (
        run_for_memory(Invocation([sys.executable, "-I", "-S", "-c", WORKERS, size], 60))
        for size in ("0", "200")
    )
    print(
        f"three workers of 200 MiB: {loaded[1].bytes / 2**20:.1f} MiB by {loaded[1].method} "
        f"({loaded[1].bytes / (600 << 20) - 1:+.1%}), of which the interpreters alone take "
        f"{idle[1].bytes / 2**20:.1f}; ru_maxrss gives {loaded[0].largest_process_bytes >> 20}"
    )


def overhead(output: Path) -> None:
    command = [sys.executable, "-c", TALLIED, "compare", "click", "--output", output]
    start = time.perf_counter()
    *table, tally = subprocess.check_output(command, text=True).splitlines()
    total = time.perf_counter() - start
    runs, inside = tally.split()
    print(*table, sep="\n")
    print(
        f"compare click: {total:.2f} s, {total - float(inside):.2f} s outside {runs} checker runs"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("bias", "memory", "overhead"))
    parser.add_argument("--output", type=Path, help="keep the results of `compare click`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "bias"):
            biases(Path(folder).resolve())
        if options.only in (None, "memory"):
            memory()
        if options.only in (None, "overhead"):
            overhead(options.output or Path(folder, "click.json"))
