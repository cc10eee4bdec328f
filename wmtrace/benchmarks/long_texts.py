"""False positives on long human texts, through the whole test, with its search for passages.

python benchmarks/long_texts.py [--keys 6] [--only NAME]
"""

import argparse
import sys

from calibration import CASES, corpus, random_key
from wmtrace.detectors.keyed import TokenView, examine_key
from wmtrace.detectors.significance import Threshold
from wmtrace.stats.intervals import measured_rate

LENGTH = 10_000
ALPHAS = (0.05, 0.001)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=6)
    parser.add_argument("--only", action="append", choices=CASES)
    options = parser.parse_args()
    print("| Dialect | Tests | Flagged at alpha 5% | At 0.1% |\n|---|--:|--:|--:|")
    for case in options.only or CASES:
        adjusted: list[float] = []
        for seed in range(options.keys):
            print(f"{case}: key {seed + 1} of {options.keys}", end="\r", file=sys.stderr)
            threshold = Threshold(key := random_key(case, seed), 1, max(ALPHAS))
            tokens = corpus(key.text_tokenizer())
            for start in range(0, len(tokens) - LENGTH + 1, LENGTH):
                views = [TokenView.of(tokens[start : start + LENGTH])]
                bundle = examine_key(case, threshold, lambda _, views=views: views)
                adjusted.append(bundle.result["adjusted_p_value"])
        rates = [
            measured_rate(sum(p <= alpha for p in adjusted), len(adjusted)) for alpha in ALPHAS
        ]
        cells = (f"{each['rate']:.2%} [{each['low']:.2%}, {each['high']:.2%}]" for each in rates)
        print(f"| {case} | {len(adjusted):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
