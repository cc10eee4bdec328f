"""`wmtrace scan` beside a transformers loop: speed for each core, scaling, and memory.

python benchmarks/scan.py [speed] [memory]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil
import tomli_w

import peer
from detection import CONFIG, TOKENIZER, WMTRACE, settings, table, timed
from human_text import GENRES, human_text

PAGE = 2000
PEER_PAGES = 100


def documents(count: int, characters: int) -> Iterator[str]:
    """Cut at random from prose, licences and code, so they overlap but are not copies."""
    text = "".join(human_text(genre)[:1_300_000] for genre in GENRES[:3])
    draw = random.Random(0)
    starts = (draw.randrange(len(text) - characters) for _ in range(count))
    return (text[start : start + characters] for start in starts)


def run_scan(count: int, characters: int, workers: int) -> tuple[float, float]:
    """Seconds for the whole command, and the peak resident megabytes of all its processes."""
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "in.jsonl").open("w") as stream:
            stream.writelines(
                json.dumps({"text": each}) + "\n" for each in documents(count, characters)
            )
        Path(folder, "keys.toml").write_text(tomli_w.dumps({"keys": {"key": table("lefthash", 1)}}))
        command = f"scan in.jsonl --keyring keys.toml --output out.jsonl --json --workers {workers}"
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([WMTRACE, *command.split()], cwd=folder, stdout=subprocess.PIPE)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_info().rss for each in (process, *process.children()))
                )
            time.sleep(0.25)
        seconds = time.perf_counter() - start
        if json.load(process.stdout)["documents"] != count:
            raise SystemExit("The scan lost documents.")
    return seconds, peak / 1e6


def peer_rate(skip: int) -> float:
    """It keeps nothing between pages, so a sample gives its rate."""
    detect = peer.detector("lefthash", settings("lefthash", 1), CONFIG)
    pages = list(islice(documents(100_000, PAGE), skip, skip + PEER_PAGES))
    return PEER_PAGES / timed(lambda: [detect(TOKENIZER(page).input_ids) for page in pages])[0]


def print_run(count: int, characters: int, workers: int) -> float:
    seconds, megabytes = run_scan(count, characters, workers)
    print(
        f"| {count:,} of {characters:,} characters | {workers} | {seconds:.0f} "
        f"| {count / seconds:,.0f} | {megabytes:.0f} MB |",
        flush=True,
    )
    return count / seconds


def speed() -> None:
    before = peer_rate(0)
    one, two = (print_run(20_000, PAGE, workers) for workers in (1, 2))
    theirs = (before + peer_rate(PEER_PAGES)) / 2
    print(f"\ntransformers: {theirs:.1f} pages a second. One core: {one / theirs:.0f}×.")
    print(f"The second core: {two / one:.2f}×.\n")


def memory() -> None:
    for count in (100_000, 1_000_000):
        print_run(count, PAGE // 10, 2)


if __name__ == "__main__":
    print("| Documents | Workers | Seconds | A second | Peak memory |\n|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or ("speed", "memory"):
        {"speed": speed, "memory": memory}[name]()
