"""How often each dialect flags human text: on average over keys, and under the worst key.

python benchmarks/calibration.py [--keys 200] [--only NAME]
"""

import argparse
import math
import random
import sys
from functools import cache, partial
from multiprocessing import Pool
from typing import Any

import numpy as np

from human_text import GENRES, human_text
from wmtrace import Keyring
from wmtrace.core.arrays import Floats, Ints
from wmtrace.core.secrecy import SECRET_FIELDS
from wmtrace.detectors.scoring import score_tokens
from wmtrace.detectors.significance import Threshold
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.dialects.base import Key
from wmtrace.keyring.creating import trial_table
from wmtrace.stats.nulls import z_score
from wmtrace.tokens.chunks import TextTokenizer

LENGTHS = (50, 200, 1000)
WINDOWS_PER_GENRE = 500
EXCERPTS_PER_GENRE, EXCERPT_TOKENS = 25, 10_000
ALPHA = 1e-3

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


def random_key(case: str, seed: int) -> Key:
    draw = random.Random(f"{case} {seed}")
    table = trial_table(CASES[case]["dialect"], "distilbert/distilgpt2", 0) | CASES[case]
    for name, example in key_class(table["dialect"]).fresh_secret(random.Random(0)).items():
        if name not in SECRET_FIELDS:
            continue
        if isinstance(example, list):
            table[name] = draw.sample(range(2**16), len(example))
        elif isinstance(example, str):
            table[name] = f"{draw.getrandbits(64):x}"
        else:
            table[name] = draw.getrandbits(40)
    return Keyring({"key": table})["key"]


@cache
def corpus(tokenizer: TextTokenizer) -> list[Ints]:
    """For each genre, evenly spaced excerpts joined together."""
    genres = (tokenizer.encode(human_text(genre)) for genre in GENRES)
    parts = (np.array_split(tokens, EXCERPTS_PER_GENRE) for tokens in genres)
    return [np.concatenate([part[:EXCERPT_TOKENS] for part in genre]) for genre in parts]


def p_values(case: str, seed: int) -> Floats:
    """For one key, indexed by length, genre, window, and then plain or adjusted.

    A genre is scored once and cut into evenly spaced windows. A window's p-value is the one
    that `analyze_tokens` gives for it alone, less vLLM's padded first positions.
    """
    key = random_key(case, seed)
    null = key.null
    found = np.ones((len(LENGTHS), len(GENRES), WINDOWS_PER_GENRE, 2))
    for genre, tokens in enumerate(corpus(key.text_tokenizer())):
        scored = score_tokens(key, tokens)
        for row, length in enumerate(LENGTHS):
            size = length - key.context_length
            starts = np.linspace(0, len(scored.scores) - size, WINDOWS_PER_GENRE, dtype=int)
            for column, start in enumerate(starts.tolist()):
                usable = scored.usable(start, start + size)
                total = float(usable.sum())
                if z_score(null, total, len(usable)) > 2:  # Below this, p is far above ALPHA.
                    test = Threshold(key, 1, ALPHA).test(total, len(usable))
                    found[row, genre, column] = math.exp(test.log_p), test.adjusted_p_value
    return found


def table_row(case: str, by_key: Floats) -> str:
    small_p, flagged = np.moveaxis(by_key <= ALPHA, -1, 0)
    rates = flagged.mean(axis=(2, 3))
    errors = 1.96 * rates.std(axis=0, ddof=1) / math.sqrt(len(rates))
    cells = [
        case,
        *(
            f"{100 * rate:.3f} ± {100 * error:.3f}"
            for rate, error in zip(rates.mean(0), errors, strict=True)
        ),
        " / ".join(f"{100 * worst:.2f}" for worst in rates.max(axis=0)),
        f"{100 * flagged.mean(axis=3).max():.1f}",
        f"{100 * small_p.mean():.3f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--only", action="append", choices=CASES)
    options = parser.parse_args()
    print(f"Percent of windows flagged at alpha {ALPHA:.1%}, over {options.keys} keys.\n")
    print("| Dialect | 50 tokens | 200 | 1,000 | Worst key | Worst key and genre | p ≤ alpha |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with Pool() as pool:
        for case in options.only or CASES:
            results = []
            for result in pool.imap(partial(p_values, case), range(options.keys)):
                results.append(result)
                print(f"{case}: key {len(results)} of {options.keys}", end="\r", file=sys.stderr)
            print(table_row(case, np.array(results)), flush=True)


if __name__ == "__main__":
    main()
