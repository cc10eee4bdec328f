"""The dialects compared on a real model: detection, robustness, location and perplexity.

python benchmarks/dialects.py [--docs 24] [--paraphrased 8] [--only NAME]
"""

import argparse
import math
from functools import partial
from statistics import fmean, stdev

import torch

from calibration import CASES, random_key
from location import overlap
from wmtrace.analysis import analyze_key
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.detectors.variants import Variants
from wmtrace.dialects.base import Key
from wmtrace.marking.llm.models import LanguageModel
from wmtrace.studies.edits import EDITS
from wmtrace.studies.paraphrase import paraphrasing
from wmtrace.studies.robustness import attack_curve
from wmtrace.studies.samples import DEFAULT_MODEL, Samples, prompts

JUDGE, PARAPHRASER = "openai-community/gpt2", "google/flan-t5-base"
LENGTHS = (25, 50, 100, 200)


def log_perplexity(judge: LanguageModel, prompt: str, text: str) -> float:
    """Mean negative log-likelihood of the tokens of `text`, after `prompt`."""
    context = judge.tokenizer(prompt).input_ids
    ids = torch.tensor([context + judge.tokenizer(text, add_special_tokens=False).input_ids])
    labels = ids.clone()
    labels[:, : len(context)] = -100  # transformers leaves these out of the loss.
    device = judge.model.device
    with torch.inference_mode():
        return float(judge.model(ids.to(device), labels=labels.to(device)).loss)


def detected(key: Key, texts: list[str], length: int) -> float:
    readings = [Variants(text).read(key)[0] for text in texts]
    ends = [each.place(0, min(length, len(each.tokens)))[1] for each in readings]
    return fmean(analyze_key(text[:end], key).found for text, end in zip(texts, ends, strict=True))


def main() -> None:
    engines = [case for case in CASES if "toy" not in case and not case.endswith("selfhash 1")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=int, default=24)
    parser.add_argument("--paraphrased", type=int, default=8)
    parser.add_argument("--only", action="append", choices=engines)
    options = parser.parse_args()
    writer, judge = LanguageModel(DEFAULT_MODEL), LanguageModel(JUDGE)
    asked = prompts(options.docs, seed=0)

    def write(key: Key | None, seed: int) -> tuple[list[str], list[float]]:
        texts = writer.generate(asked, key, length=max(LENGTHS), seed=seed, as_sample=True)
        return texts, list(map(partial(log_perplexity, judge), asked, texts))

    unmarked, plain = write(None, seed=0)
    print(f"Unmarked perplexity: {math.exp(fmean(plain)):.1f}\n")
    print(
        "| Dialect | 25 tokens | 50 | 100 | 200 | 30% replaced | 30% deleted "
        "| Paraphrased (changed) | Perplexity ratio | Located | Overlap |\n|---" + "|--:" * 10 + "|"
    )
    for case in options.only or engines:
        key = random_key(case, 0)
        marked, losses = write(key, seed=1)
        samples, few = Samples(marked, unmarked), Samples(marked[: options.paraphrased], unmarked)
        rates = [detected(key, marked, length) for length in LENGTHS]
        for name in ("substitution", "deletion"):
            rates += [
                attack_curve(key, samples, EDITS[name], [0.3], 0, DEFAULT_ALPHA)[0][
                    "detection_rate"
                ]
            ]
        rewrite = paraphrasing(PARAPHRASER, few.marked, seed=0)
        (rewritten,) = attack_curve(key, few, rewrite, [1.0], 0, DEFAULT_ALPHA)
        costs = [loss - base for loss, base in zip(losses, plain, strict=True)]
        error = 1.96 * stdev(costs) / math.sqrt(len(costs))
        low, ratio, high = (math.exp(fmean(costs) + shift) for shift in (-error, 0, error))
        overlaps = [overlap(key, text, seed) for seed, text in enumerate(marked)]
        cells = [
            case,
            *(f"{rate:.0%}" for rate in rates),
            f"{rewritten['detection_rate']:.0%} ({rewritten['changed']:.0%})",
            f"{ratio:.2f} [{low:.2f}, {high:.2f}]",
            f"{fmean(each > 0 for each in overlaps):.0%}",
            f"{fmean(overlaps):.2f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
