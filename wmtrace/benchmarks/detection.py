"""Detection speed beside transformers, in one run, in processor time on one thread.

python benchmarks/detection.py [tokens] [corpus] [command] [scale]
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import tomli_w
from transformers import AutoConfig, AutoTokenizer

import peer
import wmtrace
from human_text import GENRES, human_text
from wmtrace.prng.cpu import green_lists

CASES = ("lefthash", "selfhash", "synthid")
CONFIG = AutoConfig.from_pretrained(peer.MODEL)
TOKENIZER = AutoTokenizer.from_pretrained(peer.MODEL, model_max_length=10**9)
WMTRACE = str(Path(sys.executable).with_name("wmtrace"))


def settings(case: str, seed: int) -> dict[str, Any]:
    draw = random.Random(seed)
    if case == "synthid":
        sizes = {"sampling_table_size": 2**16, "context_history_size": 1024, "ngram_len": 5}
        return {"keys": draw.sample(range(2**16), 30), "sampling_table_seed": seed, **sizes}
    width = 4 if case == "selfhash" else 1
    return {"hashing_key": draw.getrandbits(31), "seeding_scheme": case, "context_width": width}


def table(case: str, seed: int) -> dict[str, Any]:
    dialect = "transformers-synthid" if case == "synthid" else "transformers-kgw"
    return {"dialect": dialect, "tokenizer": peer.MODEL, "device": "cpu", **settings(case, seed)}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """In processor seconds, with those of child processes."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = now()
    result = work()
    return now() - start, result


def print_row(job: str, pairs: list[tuple[float, float]]) -> None:
    ours, theirs = (median(column) for column in zip(*pairs, strict=True))
    ratio = median(their / our for our, their in pairs)
    print(f"| {job} | {ours * 1e3:,.2f} ms | {theirs * 1e3:,.1f} ms | {ratio:.1f}× |", flush=True)


def compare(ours: Callable[[], Any], theirs: Callable[[], Any]) -> tuple[float, float]:
    (our_seconds, our_answer), (their_seconds, their_answer) = timed(ours), timed(theirs)
    if our_answer != their_answer:
        raise SystemExit("The two detectors disagree, so their times mean nothing.")
    return our_seconds, their_seconds


def engine_total(bundles: list[wmtrace.EvidenceBundle]) -> int:
    return next(each.result["engine"]["total"] for each in bundles if "engine" in each.result)


def cold_pair(case: str, seed: int, ids: list[int]) -> tuple[float, float]:
    """Both sides build their tables for a new key inside the timed call."""
    green_lists.cache_clear()
    keyring = wmtrace.Keyring({"key": table(case, seed)})
    key_settings = settings(case, seed)
    return compare(
        lambda: engine_total(wmtrace.analyze_tokens(ids, keyring=keyring)),
        lambda: peer.detector(case, key_settings, CONFIG)(ids),
    )


def loaded_pairs(case: str, ids: list[int]) -> list[tuple[float, float]]:
    """Both sides keep one key, as a service does, and each call has a new text."""
    green_lists.cache_clear()
    keyring = wmtrace.Keyring({"key": table(case, 0)})
    detect = peer.detector(case, settings(case, 0), CONFIG)
    texts = [ids[start : start + 200] for start in range(0, 3200, 200)]
    ours = [timed(partial(wmtrace.analyze_tokens, each, keyring=keyring)) for each in texts]
    theirs = [timed(partial(detect, each)) for each in texts]
    if [engine_total(bundles) for _, bundles in ours] != [total for _, total in theirs]:
        raise SystemExit("The two detectors disagree, so their times mean nothing.")
    return [(our[0], their[0]) for our, their in zip(ours, theirs, strict=True)][1:]


def tokens() -> None:
    ids = TOKENIZER(human_text("prose")[500_000:700_000]).input_ids
    for case in CASES:
        cold_pair(case, 0, ids[-200:])  # Loads both libraries' code.
        for length, repeats in ((200, 15), (5000, 3)):
            pairs = [
                cold_pair(case, seed, ids[seed * length :][:length])
                for seed in range(1, repeats + 1)
            ]
            print_row(f"`analyze_tokens`, {case}, {length:,} tokens, a new key", pairs)
        print_row(f"`analyze_tokens`, {case}, 200 tokens, a loaded key", loaded_pairs(case, ids))


def corpus() -> None:
    """Pages of prose, licences and code, with the two sides taking turns.

    transformers keeps nothing between pages, so it scores every tenth and its time is scaled.
    """
    text = "".join(human_text(genre)[:1_300_000] for genre in GENRES[:3])
    pages = [text[start : start + 2000] for start in range(0, len(text), 2000)]
    count = sum(map(len, TOKENIZER(pages).input_ids))
    wmtrace.analyze(pages[0], keyring=wmtrace.Keyring({"key": table("lefthash", 0)}))
    green_lists.cache_clear()
    keyring = wmtrace.Keyring({"key": table("lefthash", 1)})
    detect = peer.detector("lefthash", settings("lefthash", 1), CONFIG)

    def ours(batch: list[str]) -> list[int]:
        return [engine_total(wmtrace.analyze(page, keyring=keyring)) for page in batch]

    def theirs(batch: list[str]) -> list[int]:
        return [detect(TOKENIZER(page).input_ids) for page in batch]

    our_seconds, their_seconds, their_pages = 0.0, 0.0, 0
    for start in range(0, len(pages), 100):
        print(f"page {start} of {len(pages)}", end="\r", file=sys.stderr)
        batch = pages[start : start + 100]
        seconds, totals = timed(partial(ours, batch))
        our_seconds += seconds
        their_seconds += compare(partial(list, totals[::10]), partial(theirs, batch[::10]))[1]
        their_pages += len(batch[::10])
    their_seconds *= len(pages) / their_pages
    job = f"`analyze`, lefthash, {len(pages):,} pages, {count:,} tokens"
    print_row(job, [(our_seconds, their_seconds)])


def command_line(folder: Path, case: str, text: str) -> list[str]:
    (folder / "text.txt").write_text(text, "utf-8")
    (folder / "keys.toml").write_text(tomli_w.dumps({"keys": {"key": table(case, 1)}}))
    return [WMTRACE, "analyze", str(folder / "text.txt"), "--keyring", str(folder / "keys.toml")]


def command() -> None:
    run = partial(subprocess.run, check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            ours = command_line(Path(folder), case, human_text("prose")[600_000:602_000])
            theirs = [sys.executable, peer.__file__, case, json.dumps(settings(case, 1)), ours[2]]
            pairs = [
                (timed(partial(run, ours))[0], timed(partial(run, theirs))[0]) for _ in range(4)
            ]
            print_row(f"Whole command, {case}, one page", pairs[1:])


def scale() -> None:
    """Shuffled words, so that a long text has no more repeats than a short one must."""
    words = "".join(human_text(genre) for genre in GENRES[:3]).split()
    # Started from a small process, since a child's peak memory starts at its parent's.
    launcher = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    launcher += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    print("\n| One text | Tokens | Seconds | Peak memory |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            for count in (450_000, 4_500_000):
                text = " ".join(random.Random(0).choices(words, k=count))
                line = [sys.executable, "-c", launcher, *command_line(Path(folder), case, text)]
                seconds, output = timed(partial(subprocess.check_output, [*line, "--json"]))
                result, kibibytes = output.splitlines()
                engine = json.loads(result)["bundles"][-1]["result"]["engine"]
                print(
                    f"| {case} | {engine['tokens_scored']:,} | {seconds:.1f} "
                    f"| {int(kibibytes) * 1024 / 1e6:.0f} MB |",
                    flush=True,
                )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tokens, corpus, command, scale)}
    print("| Job | WMTrace | transformers | Ratio |\n|---|--:|--:|--:|")
    for name in sys.argv[1:] or parts:
        parts[name]()
