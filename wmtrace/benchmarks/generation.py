"""One generation step beside transformers' processors, in one run, on one thread.

python benchmarks/generation.py
"""

from functools import partial

import torch
from transformers import SynthIDTextWatermarkLogitsProcessor, WatermarkLogitsProcessor

import wmtrace
from detection import CASES, CONFIG, print_row, settings, table, timed

STEPS = 30


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| Step | WMTrace | transformers | Ratio |\n|---|--:|--:|--:|")
    for case in CASES:
        for rows in (1, 8):
            ours = wmtrace.WatermarkProcessor(wmtrace.Keyring({"key": table(case, 1)})["key"])
            if case == "synthid":
                theirs = SynthIDTextWatermarkLogitsProcessor(device="cpu", **settings(case, 1))
            else:
                theirs = WatermarkLogitsProcessor(CONFIG.vocab_size, "cpu", **settings(case, 1))
            ids = torch.randint(CONFIG.vocab_size, (rows, 100 + STEPS))
            pairs = []
            for step in range(STEPS):
                inputs = ids[:, : 100 + step], 3 * torch.randn(rows, CONFIG.vocab_size)
                pairs.append((timed(partial(ours, *inputs))[0], timed(partial(theirs, *inputs))[0]))
            print_row(f"{case}, batch of {rows}", pairs[1:])


if __name__ == "__main__":
    main()
