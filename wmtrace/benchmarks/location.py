"""How exactly the engines' own 200-token texts are located in 10,000 tokens of human prose.

python benchmarks/location.py
"""

import json
import random
from pathlib import Path
from statistics import fmean

import numpy as np

from human_text import human_text
from wmtrace import Keyring
from wmtrace.analysis import analyze_key
from wmtrace.dialects.base import Key

HUMAN_CHARACTERS = 37_000  # About 10,000 tokens.
HOSTS = 20


def overlap(key: Key, passage: str, seed: int) -> float:
    """Intersection over union of the located characters with the pasted ones."""
    draw, human = random.Random(seed), human_text("prose")
    host = human[draw.randrange(len(human) - HUMAN_CHARACTERS) :][:HUMAN_CHARACTERS]
    cut = draw.randrange(len(host) - 500)
    cut = max(cut, host.find(" ", cut))
    text = host[:cut] + passage + host[cut:]
    located, pasted = np.zeros((2, len(text)), dtype=np.bool_)
    pasted[cut : cut + len(passage)] = True
    for span in analyze_key(text, key).result["spans"]:
        located[span["start"] : span["end"]] = True
    return float((located & pasted).sum() / (located | pasted).sum())


def main() -> None:
    files = sorted((Path(__file__).parents[1] / "tests" / "data").glob("engine-vectors*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    overlaps: dict[str, list[float]] = {}
    for number, row in enumerate(rows):
        key = Keyring({"key": row["key"]}).select("key")
        if row["expect"] == "found" and key.context_length:
            seeds = range(number * HOSTS, (number + 1) * HOSTS)
            overlaps.setdefault(key.dialect, []).extend(overlap(key, row["text"], s) for s in seeds)
    overlaps = dict(sorted(overlaps.items()))
    overlaps["All"] = [each for dialect in overlaps.values() for each in dialect]
    print("| Dialect | Texts | Located | Mean overlap |\n|---|--:|--:|--:|")
    for name, values in overlaps.items():
        located = fmean(each > 0 for each in values)
        print(f"| {name} | {len(values) // HOSTS} | {located:.0%} | {fmean(values):.2f} |")


if __name__ == "__main__":
    main()
