"""Detection under a CUDA key beside the same key on a CPU, in CPU time, in one run.

python benchmarks/cuda.py

Each figure is the CPU key's time over the CUDA key's, so above 1 CUDA is the faster. The ids are
GPT-2's for human prose, spread over the vocabulary. Keys have built their tables, and the caches
of green lists start empty and fill as the texts pass, as in a scan.
"""

import time

import numpy as np

import wmtrace
from human_text import human_text
from wmtrace.core.arrays import Ints
from wmtrace.prng import cpu, cuda
from wmtrace.tokens.subwords import load_tokenizer

VOCABULARIES = 50_257, 128_256, 151_936, 262_144
LENGTHS = 200, 5000
TOKENS = 30_000
CASES = {
    "lefthash": {"dialect": "transformers-kgw"},
    "selfhash": {"dialect": "transformers-kgw", "seeding_scheme": "selfhash", "context_width": 4},
    "markllm-kgw": {"dialect": "markllm-kgw"},
    "SynthID": {"dialect": "transformers-synthid", "keys": list(range(30)), "ngram_len": 5},
}
PLACES = {"device": "cpu"}, {"gpu": "A100"}, {"device": "cuda"}


def seconds(table: dict[str, object], size: int, texts: Ints) -> list[float]:
    """For each place. They take turns on each text, so that noise falls on all alike."""
    cpu.green_lists.cache_clear()
    cuda.green_lists.cache_clear()
    keyrings = []
    for place, fields in enumerate(PLACES):
        # Keys of one vocabulary share a cache, so each gets a size of its own.
        keyrings.append(wmtrace.Keyring({"key": table | fields | {"vocab_size": size + place}}))
        wmtrace.analyze_tokens(np.arange(50), keyring=keyrings[-1])
    spent = [0.0] * len(keyrings)
    for ids in texts:
        for place, keyring in enumerate(keyrings):
            start = time.process_time()
            wmtrace.analyze_tokens(ids, keyring=keyring)
            spent[place] += time.process_time() - start
    return spent


def main() -> None:
    ids = load_tokenizer("distilbert/distilgpt2").encode(human_text("prose")[-400_000:])[:TOKENS]
    sizes = " | ".join(f"{size:,}" for size in VOCABULARIES)
    print("Each cell: with `gpu` set / with every known GPU tried.\n")
    print(f"| Scheme | Tokens | {sizes} |\n|---|--:{'|--:' * len(VOCABULARIES)}|")
    for case, table in CASES.items():
        for length in LENGTHS:
            cells = []
            for size in VOCABULARIES:
                texts = (ids * size // 50_257).reshape(-1, length)
                on_cpu, named, guessed = seconds(table, size, texts)
                cells.append(f"{on_cpu / named:.1f}× / {on_cpu / guessed:.1f}×")
            print(f"| {case} | {length:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
