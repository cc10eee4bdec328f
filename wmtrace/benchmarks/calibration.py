"""How often each dialect flags human text: on average over keys, and under the worst key.

python benchmarks/calibration.py [--keys 200] [--first-key 0] [--only NAME ...]
"""

import argparse
import math
import random
import sys
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from answers import CACHE
from human_text import GENRES, human_text
from wmtrace import Keyring
from wmtrace.choice.classes import choices_given, proxy_forecasts
from wmtrace.core.arrays import Floats, Ints
from wmtrace.detectors.outcomes import point_rule
from wmtrace.detectors.scoring import Draws, draw
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.dialects.base import Key
from wmtrace.dialects.families.green_list import PermutedGreenListKey
from wmtrace.keyring.creating import trial_table
from wmtrace.stats.points import PointTable, WeightedPoints
from wmtrace.tokens.chunks import TextTokenizer
from wmtrace.tokens.subwords import load_tokenizer

MODEL, PROXY = "distilbert/distilgpt2", "EleutherAI/pythia-70m"
ALPHA = 1e-3
EXCERPTS_PER_GENRE, EXCERPT_TOKENS = 20, 5000
WINDOWS_PER_GENRE = {50: 1000, 200: 500, 1000: 200}
PROXY_READS = 1000
"""Of every fourth excerpt."""
CORPUS_TOKENS = len(GENRES) * EXCERPTS_PER_GENRE * EXCERPT_TOKENS
FOLDED_VOCABULARY = 4999
"""A permutation for every context would take hours over all keys, so ids are taken modulo this.
That merges tokens, which makes texts share more and keys differ more."""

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
        np.save(path, proxy_forecasts(tokens.tobytes(), MODEL, PROXY, None))
    return np.load(path)


@cache
def window_set(length: int, *, with_proxy: bool) -> WindowSet:
    """A proxy reads each excerpt once, so its windows have the excerpt's opening as context."""
    tokens = corpus(load_tokenizer(MODEL))
    if with_proxy:
        excerpts = np.arange(0, len(tokens), 4 * EXCERPT_TOKENS)
        starts = np.add.outer(excerpts, np.arange(0, PROXY_READS - length + 1, length // 2)).ravel()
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


@njit
def window_sums(
    firsts: Ints, classes: np.ndarray, outcomes: np.ndarray, previous: Ints, points: np.ndarray
) -> Floats:
    """Each window's points, and then its usable tokens in each class."""
    sums = np.zeros((len(firsts), 1 + len(points)))
    for row, first in enumerate(firsts):
        for place, choice in enumerate(classes[row]):
            if previous[first + place] < first:
                sums[row, 0] += points[choice, outcomes[first + place]]
                sums[row, 1 + choice] += 1
    return sums


def tails(key: Key, draws: Draws, table: PointTable, windows: WindowSet) -> Floats:
    """The tail that `analyze_tokens` finds for each window alone, less vLLM's padded positions.

    Those far above alpha are given as 1.
    """
    classes = windows.classes[:, key.context_length :]  # (windows, scored tokens)
    if not isinstance(table, WeightedPoints):
        classes = np.zeros_like(classes)
    firsts = windows.starts + key.context_length + len(draws.scores) - CORPUS_TOKENS
    sums = window_sums(firsts, classes, draws.outcomes, draws.previous, table.points)
    found = np.ones(len(sums))
    for row in (table.log_likelihood_ratios(sums.T).max(axis=0) > 4).nonzero()[0]:
        found[row] = math.exp(table.log_tail(int(sums[row, 0]), sums[row, 1:]))
    return found


def key_tails(case: str, seed: int) -> list[Floats]:
    """For each length without a proxy, and then for all lengths with one."""
    key = random_key(case, seed)
    tokens = corpus(key.text_tokenizer())
    if isinstance(key, PermutedGreenListKey) and key.context_length:
        key, tokens = key.replace(vocab_size=FOLDED_VOCABULARY), tokens % FOLDED_VOCABULARY
    found = partial(tails, key, draw(key, tokens), point_rule(key).table)
    plain, proxied = (
        [found(window_set(length, with_proxy=each)) for length in WINDOWS_PER_GENRE]
        for each in (False, True)
    )
    return [*plain, np.concatenate(proxied)]


def table_row(case: str, by_key: list[list[Floats]]) -> str:
    key = random_key(case, 0)
    columns = [np.array(each) for each in zip(*by_key, strict=True)]  # Each (keys, windows).
    *plain, proxied = (100 * (each * key.key_inflation <= ALPHA).mean(axis=1) for each in columns)

    def mean(rates: Floats) -> str:
        return f"{rates.mean():.3f} ± {1.96 * rates.std(ddof=1) / math.sqrt(len(rates)):.3f}"

    # The factor at which the worst key would flag just under ten times alpha, or 0 if far below 1.
    least = max(ALPHA / np.quantile(each, 10 * ALPHA, axis=1).min() for each in columns)
    cells = [case, str(len(by_key)), f"{key.key_inflation:g} ({least:.1f})", *map(mean, plain)]
    cells.append(" / ".join(f"{rates.max():.2f}" for rates in plain))
    cells += [mean(proxied), f"{proxied.max():.2f}"] if key.reads_token_ids else ["", ""]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--first-key", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=CASES)
    options = parser.parse_args()
    print(f"Percent of windows flagged at alpha {ALPHA:.1%}.\n")
    print(
        "| Dialect | Keys | Factor (least) | 50 tokens | 200 | 1,000 | Worst key | Proxy | Worst |"
    )
    print("|---" + "|--:" * 8 + "|")
    for case in options.only or CASES:
        by_key = []
        for number in range(options.keys):
            print(f"{case}: key {number + 1} of {options.keys}", end="\r", file=sys.stderr)
            by_key.append(key_tails(case, options.first_key + number))
        print(table_row(case, by_key), flush=True)


if __name__ == "__main__":
    main()
