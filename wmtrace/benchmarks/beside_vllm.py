"""Detection beside vLLM's own detector: processor time on one thread, the two taking turns.

pip install --no-deps --target FOLDER vllm==0.36.0
python benchmarks/beside_vllm.py FOLDER
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}

import math
import random
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from statistics import median
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

from tokenizers import Tokenizer

import wmtrace
from answers import ONE_KEY, SMALL, answers
from human_text import human_text
from wmtrace.tokens.model_files import find_model_file

TEXTS_OF_LENGTH = {200: 30, 5000: 12}
WARM_UP_TEXTS = 40  # Of 10,000 characters: a token costs more the first time that it is met.
KEYRING = wmtrace.Keyring({"key": {"dialect": "vllm-gumbel", "key": ONE_KEY, "tokenizer": SMALL}})
TOKENIZER = Tokenizer.from_file(str(find_model_file(SMALL, "tokenizer.json")))


def vllm_detector(folder: str) -> Any:
    """It needs only torch, so the rest of vLLM is left out."""
    for name in ("vllm", "vllm.v1", "vllm.v1.watermarking"):
        sys.modules[name] = package = ModuleType(name)
        package.__path__ = [os.path.join(folder, *name.split("."))]
    for name in ("vllm.config.watermarking", "vllm.v1.worker.gpu.sample.gumbel"):
        sys.modules[name] = MagicMock()
    return import_module("vllm.v1.watermarking.gumbel").GumbelWatermarkDetector(ONE_KEY)


def encode(text: str) -> list[int]:
    return TOKENIZER.encode(text, add_special_tokens=False).ids


def wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, 72) for line in text.split("\n"))


def processor_seconds(work: Callable[[Any], Any], subject: Any) -> tuple[float, Any]:
    start = time.thread_time()
    answer = work(subject)
    return time.thread_time() - start, answer


def compare(subjects: list[Any], detector: Any) -> str:
    from_text = isinstance(subjects[0], str)
    analyze = wmtrace.analyze if from_text else wmtrace.analyze_tokens

    def ours(subject: Any) -> float:
        return analyze(subject, keyring=KEYRING)[-1].result["engine"]["total"]

    def theirs(subject: Any) -> float:
        return detector.detect(encode(subject) if from_text else subject).score

    # Each side takes a few texts in a row, so that neither always finds its code out of cache.
    pairs = []
    for start in range(0, len(subjects), 6):
        turns = [
            [processor_seconds(side, each) for each in subjects[start : start + 6]]
            for side in (ours, theirs)
        ]
        for (our_seconds, our_total), (their_seconds, their_total) in zip(*turns, strict=True):
            if not math.isclose(our_total, their_total, rel_tol=1e-6):
                raise SystemExit("The two detectors disagree, so their times mean nothing.")
            pairs.append((our_seconds, their_seconds))
    ratio = median(their / our for our, their in pairs)
    return f"{ratio:.1f}× ({median(our for our, _ in pairs) * 1e3:.2f} ms)"


def jobs() -> Iterator[tuple[str, list[list[Any]]]]:
    """Each job's texts of each length: human paragraphs, or chat answers, drawn at random."""
    paragraphs = (" ".join(each.split()) for each in human_text("prose").split("\n\n"))
    human = [each for each in paragraphs if len(each) > 200 and each.isprintable()]
    marked = [answer.text for answer in answers("one key")]
    draw = random.Random(0)
    for kind, parts, enough in (("human", human, 120), ("marked", marked, len(marked))):
        pieces = [
            [encode("\n\n".join(draw.sample(parts, enough)))[:length] for _ in range(count)]
            for length, count in TEXTS_OF_LENGTH.items()
        ]
        texts = [TOKENIZER.decode_batch(each) for each in pieces]
        yield f"From ids, {kind}", pieces
        yield f"From text, {kind}", texts
        yield f"From wrapped text, {kind}", [list(map(wrapped, each)) for each in texts]


def main() -> None:
    detector = vllm_detector(sys.argv[1])
    text = human_text("prose")
    compare([text[start * 10_000 :][:10_000] for start in range(WARM_UP_TEXTS)], detector)
    print("| Job | 200 tokens | 5,000 tokens |\n|---|--:|--:|")
    for name, by_length in jobs():
        print(f"| {name} | {' | '.join(compare(each, detector) for each in by_length)} |")


if __name__ == "__main__":
    main()
