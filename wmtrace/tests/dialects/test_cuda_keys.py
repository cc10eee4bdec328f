"""Keys for text that was generated on a GPU."""

import re
import subprocess
import sys

import numpy as np
import pytest

import wmtrace
from wmtrace.detectors.token_scores import best_key_scores
from wmtrace.keyring.creating import trial_table


def table_of(dialect, **settings):
    return trial_table(dialect, None, 0) | {"device": "cuda", "vocab_size": 151936} | settings


def marked(table, length=120):
    """Tokens chosen among eight equally likely ones from all over the vocabulary."""
    key, random = wmtrace.Keyring({"key": table})["key"], np.random.default_rng(0)
    tokens = random.integers(key.vocab_size, size=5).tolist()
    while len(tokens) < length:
        windows = key.candidate_windows(tokens, random.integers(key.vocab_size, size=8))
        tokens.append(int(windows[key.scores(windows, key.seeds(windows)).argmax(), -1]))
    return tokens


@pytest.mark.parametrize(
    ("table", "gpu"),
    [
        (table_of("transformers-kgw"), "L4"),
        (table_of("transformers-kgw"), "A100"),
        (table_of("transformers-kgw", seeding_scheme="selfhash", context_width=2), "H100"),
        (table_of("markllm-kgw"), "T4"),
        (table_of("transformers-synthid"), "T4"),
    ],
)
def test_an_unnamed_gpu_is_found_named_and_paid_for(table, gpu, keyed):
    tokens = marked(table | {"gpu": gpu})
    named, guessed = keyed(tokens, table | {"gpu": gpu}), keyed(tokens, table)
    assert named.found
    assert "gpu" not in named.result
    assert (guessed.found, guessed.result["gpu"]) == (True, gpu)
    assert gpu in guessed.scope["does_not_support"][-1]
    assert guessed.result["engine"] == named.result["engine"]
    assert guessed.result["gpus_tried"] > 1
    expected = named.result["adjusted_p_value"] * guessed.result["gpus_tried"]
    assert guessed.result["adjusted_p_value"] == pytest.approx(expected, rel=1e-9, abs=0)
    assert not keyed(tokens, table | {"device": "cpu"}).found


def test_a_miss_says_that_the_gpu_was_guessed(keyed):
    table = table_of("markllm-kgw")
    tokens = marked(table | {"gpu": 14 * 2048})
    assert keyed(tokens, table | {"gpu": "28672"}).found
    missed = keyed(tokens, table)
    assert (missed.verdict["decision"], missed.result["gpu"]) == ("no_scheme_evidence", None)
    assert "may be missed" in missed.scope["does_not_support"][-1]


def test_nothing_is_guessed_where_every_gpu_draws_alike(keyed):
    table = table_of("transformers-kgw", vocab_size=32000)
    tokens = marked(table | {"gpu": "T4"})
    assert keyed(tokens, table) == keyed(tokens, table | {"gpu": "H100"})


def test_guessing_keeps_alpha(keyed):
    keyring = wmtrace.Keyring({"key": table_of("markllm-kgw", vocab_size=90000)})
    texts = np.random.default_rng(0).integers(90000, size=(200, 30))
    flagged = [wmtrace.analyze_tokens(ids, keyring=keyring, alpha=0.1)[0].found for ids in texts]
    assert np.mean(flagged) <= 0.1


def test_a_device_that_cannot_be_reproduced_abstains(keyed):
    bundle = keyed(list(range(99)), table_of("transformers-kgw", device="mps"))
    assert (bundle.verdict["grade"], bundle.verdict["decision"]) == ("E0", "abstain")
    assert "mps" in bundle.verdict["reason"]


def test_a_cuda_key_needs_no_torch():
    table = table_of("transformers-kgw")
    code = (
        f"import sys, wmtrace; keyring = wmtrace.Keyring({{'key': {table}}}); "
        f"assert wmtrace.analyze_tokens({marked(table)}, keyring=keyring)[0].found; "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.hub
def test_tokens_are_shaded_as_the_gpu_that_matched_drew_them():
    table = table_of("transformers-kgw", tokenizer="distilbert/distilgpt2")
    key = wmtrace.Keyring({"key": table | {"gpu": "T4"}})["key"]
    tokenizer = key.text_tokenizer()
    words = [
        n for n in range(41_000, 50_000, 3) if re.fullmatch(rb" [a-z]+", tokenizer.token_bytes(n))
    ]
    random = np.random.default_rng(0)
    tokens = [words[0]]
    while len(tokens) < 80:
        windows = key.candidate_windows(tokens, random.choice(words, 12))
        tokens.append(int(windows[key.scores(windows, key.seeds(windows)).argmax(), -1]))
    text = b"".join(map(tokenizer.token_bytes, tokens)).decode()
    keyring = wmtrace.Keyring({"key": table})
    shaded = best_key_scores(text, wmtrace.analyze(text, keyring=keyring), keyring)
    assert np.mean([z > 0 for *_, z in shaded.scores]) > 0.85
