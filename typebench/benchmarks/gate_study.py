"""How often does `ab` cry wolf, and how often does it catch a 10% slowdown?

Runs the real gate on a real checker. The slowdown comes from slowdown.c, which wraps both sides
so that its own cost cancels. Outcomes are appended to LOG, and a second run carries on from them.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from typebench.corpus.projects import locate
from typebench.provision.checkers import install, parse_spec
from typebench.suite.gate import GateSettings, ab


def wrapped(tool: str, factor: float, folder: Path) -> str:
    program = install(parse_spec(tool)).program()
    output = folder / f"{tool}-{factor:.2f}"
    source = Path(__file__).with_name("slowdown.c")
    defines = [f"-DCHECKER={json.dumps(program)}", f"-DFACTOR={factor}"]
    subprocess.run(["cc", "-O2", *defines, source, "-o", output], check=True)
    return str(output)


def summarise(name: str, rows: list[dict]) -> None:
    print(f"{name}: {len(rows)} comparisons, {sum(not row['passed'] for row in rows)} failed")
    for key in ("verdict", "memory"):
        print(f"  {key}: {dict(Counter(row[key] for row in rows))}")
    for key in ("ratio", "pairs", "seconds", "load"):
        values = [row[key] for row in rows if row[key]]
        print(f"  {key}: median {statistics.median(values):.3f}, most {max(values):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--project", help="default: a package of two small files")
    parser.add_argument("--tool", default="ty")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--only", choices=("itself", "slowed"))
    options = parser.parse_args()
    options.log.touch()
    rows = [json.loads(line) for line in options.log.read_text().splitlines()]

    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "small")
        package.mkdir()
        (package / "__init__.py").write_text("from small.total import total\n")
        (package / "total.py").write_text("def total(n: list[int]) -> int:\n    return sum(n)\n")
        project = locate(options.project or str(package))
        plain, slowed = (wrapped(options.tool, factor, Path(scratch)) for factor in (1, 1.1))
        studies = {"itself": (options.tool, options.tool), "slowed": (plain, slowed)}
        for seed in range(2 * options.count):
            study = list(studies)[seed % 2]
            done = sum(row["study"] == study for row in rows)
            if seed // 2 < done or options.only not in (None, study):
                continue
            start = time.monotonic()
            result = ab(project, *studies[study], settings=GateSettings(seed=seed))
            row = {
                "study": study,
                **result.model_dump(mode="json", include={"verdict", "passed", "ratio", "pairs"}),
                "memory": result.memory.verdict,
                "seconds": time.monotonic() - start,
                "load": os.getloadavg()[0],
            }
            rows.append(row)
            with options.log.open("a") as log:
                print(json.dumps(row), file=log)
            print(seed + 1, row, flush=True)
    for study in sorted({row["study"] for row in rows}):
        summarise(study, [row for row in rows if row["study"] == study])


if __name__ == "__main__":
    main()
