"""Does `ab --metric instructions` catch a 1% regression, and stay quiet without one?

Runs the real gate on two revisions of a small package. The regression is more code, added a
statement at a time until the checker's count has grown by 1%. With --noise, it compares each
named checker with itself instead.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from typebench import GateResult, GateSettings, ab, locate

REGRESSION = 0.01
# The study takes 250 counts, and cachegrind spends seconds on even this.
SOURCE = "total: int = 0\n"


def gate(package: Path, tool: str, statements: int, seed: int) -> GateResult:
    added = "".join(f"value_{number}: int = {number}\n" for number in range(statements))
    (package / "total.py").write_text(SOURCE + added)
    settings = GateSettings(metric="instructions", memory=False, seed=seed)
    result = ab(locate(str(package)), "git:HEAD", "git:", tool=tool, settings=settings)
    figures = f"ratio {result.ratio}, noise {result.noise}, {result.pairs} pairs"
    verdict = "refused" if result.unstable else result.verdict
    load = f"load {os.getloadavg()[0]:.1f}"
    print(f"{tool}, {statements} statements more: {verdict}, {figures}, {load}", flush=True)
    return result


def statements_for_regression(package: Path, tool: str) -> int:
    """By the line through two sizes, since the first statement costs more than the others."""
    few, many = 10, 40
    low, high = (gate(package, tool, count, 0).ratio for count in (few, many))
    return round(few + (many - few) * (1 + REGRESSION - low) / (high - low))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="ty")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--noise", nargs="+", metavar="TOOL")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "small")
        package.mkdir()
        (package / "__init__.py").write_text("")
        (package / "total.py").write_text(SOURCE)
        git = ["git", "-C", scratch, "-c", "user.name=study", "-c", "user.email=a@example.invalid"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
            subprocess.run([*git, *words], check=True)
        if options.noise:
            for tool in options.noise:
                gate(package, tool, 0, 0)
            return
        studies = {0: [], statements_for_regression(package, options.tool): []}
        for seed in range(options.count):
            for statements, results in studies.items():
                results.append(gate(package, options.tool, statements, seed))
    for statements, results in studies.items():
        verdicts = dict(Counter(str(result.verdict) for result in results))
        ratio = statistics.median(result.ratio for result in results)
        print(f"{statements} statements more: {verdicts}, median ratio {ratio:.5f}")


if __name__ == "__main__":
    main()
