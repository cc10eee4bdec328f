"""How often each dialect flags human text: on average over keys, and under the worst key.

python benchmarks/calibration.py [--keys 200] [--only NAME]
"""

import argparse
import math
import random
import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from answers import CACHE
from human_text import GENRES, human_text
from wmtrace import Keyring
from wmtrace.choice.classes import choices_given, proxy_forecasts
from wmtrace.core.arrays import Floats, Ints
from wmtrace.detectors.outcomes import point_rule
from wmtrace.detectors.scoring import Draws, draw
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.dialects.base import Key
from wmtrace.keyring.creating import trial_table
from wmtrace.stats.points import PointTable, WeightedPoints
from wmtrace.tokens.chunks import TextTokenizer
from wmtrace.tokens.subwords import load_tokenizer

MODEL = "distilbert/distilgpt2"
ALPHA = 1e-3
EXCERPTS_PER_GENRE, EXCERPT_TOKENS = 20, 5000
WINDOWS_PER_GENRE = {50: 1000, 200: 500, 1000: 200}
PROXY_READS = 1000
"""Of each excerpt. Windows tile that part without overlap."""

CASES: dict[str, dict[str, Any]] = {
    name: {"dialect": name} for name in DIALECTS if issubclass(key_class(name), Key)
} | {
    f"transformers-kgw, selfhash {width}": {
        "dialect": "transformers-kgw",
        "seeding_scheme": "selfhash",
        "context_width": width,
    }
    for width in (1, 4)
}


class WindowSet(NamedTuple):
    starts: Ints
    classes: np.ndarray
    """Each window's own choice classes, which no key changes: (windows, length)."""


def random_key(case: str, seed: int) -> Key:
    draw = random.Random(f"{case} {seed}")
    table = trial_table(CASES[case]["dialect"], MODEL, draw.getrandbits(32)) | CASES[case]
    return Keyring({"key": table})["key"]


@cache
def corpus(tokenizer: TextTokenizer) -> Ints:
    """Evenly spaced excerpts of each genre in turn."""
    excerpts = []
    for text in map(human_text, GENRES):
        starts = np.linspace(0, len(text) - 10 * EXCERPT_TOKENS, EXCERPTS_PER_GENRE, dtype=int)
        for start in starts:
            tokens = tokenizer.encode(text[start : start + 10 * EXCERPT_TOKENS])
            # A list may have too few words for a toy scheme, which then reads it again.
            excerpts.append(np.resize(tokens, EXCERPT_TOKENS))
    return np.concatenate(excerpts)


@cache
def excerpt_forecasts(start: int) -> Floats:
    tokens = corpus(load_tokenizer(MODEL))[start : start + PROXY_READS]
    path = CACHE / "forecasts" / f"human {start} {tokens.sum()}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, proxy_forecasts(tokens.tobytes(), MODEL, MODEL, None))
    return np.load(path)


@cache
def window_set(length: int, *, with_proxy: bool) -> WindowSet:
    """A proxy reads each excerpt once, so its windows have the excerpt's opening as context."""
    tokens = corpus(load_tokenizer(MODEL))
    if with_proxy:
        excerpts = np.arange(0, len(tokens), EXCERPT_TOKENS)
        starts = np.add.outer(excerpts, np.arange(0, PROXY_READS, length)).ravel()
    else:
        size = len(tokens) // len(GENRES)
        within = np.linspace(0, size - length, WINDOWS_PER_GENRE[length], dtype=int)
        starts = np.add.outer(np.arange(0, len(tokens), size), within).ravel()
    classes = []
    for start in starts.tolist():
        offset = start % EXCERPT_TOKENS
        read = excerpt_forecasts(start - offset)[offset : offset + length] if with_proxy else None
        classes.append(choices_given(read, tokens[start : start + length], MODEL, None).classes)
    return WindowSet(starts, np.array(classes))


def tails(key: Key, draws: Draws, table: PointTable, windows: WindowSet) -> Floats:
    """The tail that `analyze_tokens` finds for each window alone, less vLLM's padded positions.

    Those far above alpha are given as 1.
    """
    classes = windows.classes[:, key.context_length :]  # (windows, scored tokens)
    if not isinstance(table, WeightedPoints):
        classes = np.zeros_like(classes)
    firsts = windows.starts + key.context_length + len(draws.scores) - _corpus_tokens()

    def cut(column: np.ndarray) -> np.ndarray:
        return np.lib.stride_tricks.sliding_window_view(column, classes.shape[1])[firsts]

    usable = cut(draws.previous) < firsts[:, None]
    cells = classes * np.int16(table.points.shape[1]) + cut(draws.outcomes)
    points = (table.points.ravel().take(cells) * usable).sum(axis=1, dtype=np.int64)
    counts = np.stack([((classes == c) & usable).sum(1) for c in range(len(table.points))], 1)
    ratios = table.log_likelihood_ratios(np.column_stack([points, counts]).T).max(axis=0)
    found = np.ones(len(points))
    for row in (ratios > 2.5).nonzero()[0]:
        found[row] = math.exp(table.log_tail(int(points[row]), counts[row].astype(np.float64)))
    return found


def _corpus_tokens() -> int:
    return len(GENRES) * EXCERPTS_PER_GENRE * EXCERPT_TOKENS


def key_tails(case: str, seed: int, proxies: tuple[bool, ...] = (False, True)) -> list[Floats]:
    """For each length, without a proxy and then with one."""
    key = random_key(case, seed)
    draws, table = draw(key, corpus(key.text_tokenizer())), point_rule(key).table
    sets = (window_set(n, with_proxy=each) for each in proxies for n in WINDOWS_PER_GENRE)
    return [tails(key, draws, table, windows) for windows in sets]


def table_row(case: str, by_key: list[list[Floats]]) -> str:
    key = random_key(case, 0)
    flagged = [np.array(each) * key.key_inflation <= ALPHA for each in zip(*by_key, strict=True)]
    plain, proxied = flagged[: len(WINDOWS_PER_GENRE)], flagged[len(WINDOWS_PER_GENRE) :]

    def mean(flags: np.ndarray) -> str:
        rates = 100 * flags.mean(axis=1)
        return f"{rates.mean():.3f} ± {1.96 * rates.std(ddof=1) / math.sqrt(len(rates)):.3f}"

    def worst(flags: np.ndarray) -> str:
        return f"{100 * flags.mean(axis=1).max():.2f}"

    cells = [case, *map(mean, plain), " / ".join(map(worst, plain))]
    if proxied and key.reads_token_ids:
        cells += [mean(np.hstack(proxied)), worst(np.hstack(proxied))]
    return f"| {' | '.join(cells + [''] * (7 - len(cells)))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--only", action="append", choices=CASES)
    options = parser.parse_args()
    print(f"Percent of windows flagged at alpha {ALPHA:.1%}, over {options.keys} keys.\n")
    print("| Dialect | 50 tokens | 200 | 1,000 | Worst key | With a proxy | Its worst key |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for case in options.only or CASES:
        by_key = []
        for seed in range(options.keys):
            print(f"{case}: key {seed + 1} of {options.keys}", end="\r", file=sys.stderr)
            by_key.append(key_tails(case, seed))
        print(table_row(case, by_key), flush=True)


if __name__ == "__main__":
    main()
