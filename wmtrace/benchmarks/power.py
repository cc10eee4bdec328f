"""Tokens needed to find half of the marked answers, at the default alpha, on held-out topics.

python benchmarks/power.py [GROUP ...] [--tests NAME ...]
"""

import argparse
import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from answers import LARGE, SCHEMES, SMALL, Answer, answers, forecasts
from wmtrace import Keyring
from wmtrace.choice.classes import choices_given
from wmtrace.core.arrays import Floats, Ints
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.detectors.keyed import TokenView, examine_key
from wmtrace.detectors.scoring import draw, weigh
from wmtrace.detectors.search.windows import SHORTEST_SEARCHED
from wmtrace.detectors.significance import Threshold
from wmtrace.dialects.base import Key
from wmtrace.stats.nulls import Coins

LENGTHS = np.unique(np.geomspace(4, 400, 61).round().astype(int))
# A proxy reads this far, which is well past where it finds half of the answers.
PROXY_READS = {"gumbel": 100, "synthid": 120, "lefthash": 200}
GROUPS = ("prose", "code", "languages", "temperature 1")

LogP = Callable[[Answer, Key, Ints], float]


def plain_sum(answer: Answer, key: Key, tokens: Ints) -> float:
    """Release 0.2.0's test of a whole text: equal weights, and a factor of 3 for lefthash."""
    draws = draw(key, tokens)
    usable = draws.scores[draws.previous < 0]
    if not len(usable):
        return 0.0
    if isinstance(key.null, Coins):
        log_p = key.null.log_tail(usable.sum(), len(usable))
    else:
        log_p = stats.gamma.logsf(usable.sum(), len(usable))
    factor = (3 if key.context_length == 1 else 1) * (1 + (len(draws.scores) >= SHORTEST_SEARCHED))
    return log_p + math.log(factor)


def weighted(proxy: str | None, prompted: bool, answer: Answer, key: Key, tokens: Ints) -> float:
    """What `analyze_tokens` gives. A proxy's forecasts are causal, so one reading serves all."""
    read = None
    if proxy:
        reach = PROXY_READS[answer.scheme or "gumbel"]
        read = forecasts(answer, proxy, prompted=prompted, length=reach)[: len(tokens)]
    choices = choices_given(read, tokens, answer.model, answer.prompt if prompted else None)
    views = [TokenView.of(tokens, weigh(key, draw(key, tokens), choices))]
    bundle = examine_key("key", Threshold(key, 1, DEFAULT_ALPHA), lambda _: views)
    return math.log(max(bundle.result["adjusted_p_value"], 1e-300))


TESTS: dict[str, LogP] = {
    "plain": plain_sum,
    "default": partial(weighted, None, False),
    "stranger": partial(weighted, "distilbert/distilgpt2", False),
    "sibling": partial(weighted, SMALL, False),
    "writer": partial(weighted, LARGE, True),
}


def log_p_curves(texts: list[Answer], test: LogP) -> Floats:
    """(answers, lengths). An answer that has ended keeps its last value."""
    curves = []
    for answer in texts:
        key = Keyring({"key": answer.key_table()})["key"]
        tokens = np.array(answer.token_ids, dtype=np.int64)
        by_length = {n: test(answer, key, tokens[:n]) for n in set(LENGTHS.clip(0, len(tokens)))}
        curves.append([by_length[n] for n in LENGTHS.clip(0, len(tokens))])
    return np.array(curves)


def tokens_needed(curves: Floats) -> float:
    """Where the median adjusted p-value first reaches alpha."""
    evidence = np.maximum.accumulate(-np.median(curves, axis=0))
    return float(np.interp(-math.log(DEFAULT_ALPHA), evidence, LENGTHS, right=math.inf))


def gain(plain: list[Floats], other: list[Floats], random: np.random.Generator | None) -> float:
    """The geometric mean over schemes, on a bootstrap sample of the answers if `random` is set."""
    ratios = []
    for before, after in zip(plain, other, strict=True):
        rows = random.integers(len(before), size=len(before)) if random else slice(None)
        # Where the plain sum finds too few, the answers' full length understates what it needs.
        ratios.append(min(tokens_needed(before[rows]), LENGTHS[-1]) / tokens_needed(after[rows]))
    return math.prod(ratios) ** (1 / len(ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=GROUPS)
    parser.add_argument("--tests", nargs="+", choices=TESTS, default=list(TESTS))
    options = parser.parse_args()
    for group in options.groups:
        texts = [[each for each in answers(group) if each.scheme == name] for name in SCHEMES]
        print(f"\n{group}: tokens needed (mean -log10 p of the first 100 tokens)\n")
        print(f"| Test | {' | '.join(SCHEMES)} | Fewer by |\n|---|--:|--:|--:|--:|")
        plain = [log_p_curves(each, plain_sum) for each in texts]
        for name in options.tests:
            curves = [log_p_curves(each, TESTS[name]) for each in texts]
            at_100 = [-each[:, LENGTHS.searchsorted(100)].clip(max=0).mean() for each in curves]
            cells = [
                f"{tokens_needed(each):.0f} ({evidence / math.log(10):.1f})"
                for each, evidence in zip(curves, at_100, strict=True)
            ]
            random = np.random.default_rng(0)
            low, high = np.quantile([gain(plain, curves, random) for _ in range(400)], [0.05, 0.95])
            overall = f"{gain(plain, curves, None):.2f}× [{low:.2f}, {high:.2f}]"
            print(f"| {name} | {' | '.join(cells)} | {overall} |", flush=True)


if __name__ == "__main__":
    main()
