"""Quick checks for gross miscalibration. benchmarks/calibration.py measures the real rates."""

import random
from functools import reduce
from pydoc_data.topics import topics

import numpy as np
import pytest
from scipy import stats

import wmtrace
from wmtrace.detectors.greenlist import is_green
from wmtrace.detectors.outcomes import point_rule
from wmtrace.detectors.scoring import draw, score_each, score_tokens
from wmtrace.stats.likelihoods import layer_weights
from wmtrace.stats.nulls import z_score
from wmtrace.tokens.words import WORDS

SYNTHID = {"dialect": "transformers-synthid", "device": "cpu", "ngram_len": 5}
ENGINES = {
    "lefthash": lambda n: {"dialect": "transformers-kgw", "hashing_key": n, "context_width": 3},
    "selfhash": lambda n: {
        "dialect": "transformers-kgw",
        "hashing_key": n,
        "seeding_scheme": "selfhash",
        "context_width": 4,
    },
    "lm-watermarking": lambda n: {"dialect": "lm-watermarking-selfhash", "hash_key": n},
    "markllm-kgw": lambda n: {"dialect": "markllm-kgw", "hash_key": n},
    "markllm-unigram": lambda n: {"dialect": "markllm-unigram", "hash_key": n},
    "markllm-exp": lambda n: {"dialect": "markllm-exp", "hash_key": n},
    "synthid": lambda n: SYNTHID | {"keys": random.Random(n).sample(range(2**16), 9)},
    "deepmind": lambda n: {"dialect": "deepmind-synthid", "keys": [n, n + 1], "ngram_len": 5},
    "vllm": lambda n: {"dialect": "vllm-gumbel", "key": n, "device": None},
    "vllm-dual": lambda n: {"dialect": "vllm-dual-key", "key": n, "device": None},
    "sglang": lambda n: {"dialect": "sglang-gumbel", "key": f"{n:x}", "device": None},
}
VOCABULARY = 5003


@pytest.fixture(scope="module")
def human_ids():
    """Python's reference manual, one token for each word."""
    return WORDS.encode("\n".join(topics.values())) % VOCABULARY


def engine_table(name, seed):
    table = {"device": "cpu", "vocab_size": VOCABULARY}
    table |= ENGINES[name](random.Random(seed).getrandbits(40))
    return {field: value for field, value in table.items() if value is not None}


@pytest.mark.parametrize("gamma", [0.03, 0.25, 1 / 3, 0.4, 0.5, 0.77])
@pytest.mark.parametrize("context", [[], ["the"]])
def test_the_green_rate_is_gamma(gamma, context):
    rate = np.mean([is_green(b"key", context, f"word{n}", gamma) for n in range(6000)])
    assert abs(rate - gamma) < 0.02


@pytest.mark.parametrize("gamma", [0.25, 0.4, 0.6])
@pytest.mark.parametrize("dialect", ["kgw-toy", "unigram-toy"])
def test_unmarked_documents_stay_unflagged(dialect, gamma, keyed):
    text = "\n".join(topics.values())
    documents = [text[start : start + 3000] for start in range(0, 120_000, 3000)]
    verdicts = {
        keyed(each, {"dialect": dialect, "gamma": gamma}).verdict["decision"] for each in documents
    }
    assert verdicts == {"no_scheme_evidence"}


@pytest.mark.parametrize("name", ENGINES)
def test_human_text_scores_as_the_null_says(name, human_ids, keyed):
    results = [keyed(human_ids[200 * n :][:600], engine_table(name, n)).result for n in range(250)]
    statistics = np.array([result["statistic"] for result in results])
    assert abs(statistics.mean()) < 0.25
    assert 0.8 < statistics.std() < 1.15
    assert np.mean([result["p_value"] <= 0.05 for result in results]) < 0.1
    if name != "markllm-unigram":  # Its p-value holds the factor for unlucky keys.
        assert stats.kstest([result["p_value"] for result in results], "uniform").pvalue > 1e-3


@pytest.mark.parametrize("name", ENGINES)
def test_sequences_scored_together_score_as_they_do_alone(name, human_ids):
    key = wmtrace.Keyring({"key": engine_table(name, 0)}).select("key")
    repeating = np.tile(human_ids[:20], 3)
    sequences = [human_ids[:50], human_ids[:2], repeating, human_ids[30:90], repeating]
    together = score_each(key, sequences)
    for tokens, scored in zip(sequences, together, strict=True):
        alone = score_tokens(key, tokens)
        for column in ("scores", "previous", "counted_by_engine", "classes", "points"):
            np.testing.assert_array_equal(getattr(scored, column), getattr(alone, column))
    assert together[-1].previous[0] == -1 < together[-1].previous[-1]


def test_counting_repeats_as_engines_do_would_fail_that_check(human_ids, keyed):
    tables = [engine_table("lefthash", n) for n in range(250)]
    counts = [
        keyed(human_ids[200 * n :][:600], each).result["engine"] for n, each in enumerate(tables)
    ]
    null = wmtrace.Keyring({"key": tables[0]})["key"].null
    assert np.std([z_score(null, each["total"], each["tokens_scored"]) for each in counts]) > 1.2


def test_the_unluckiest_unigram_key_stays_honest_where_a_binomial_does_not(human_ids, keyed):
    windows = [human_ids[start : start + 1000] for start in range(0, len(human_ids) - 1000, 250)]

    def favour(seed):
        key = wmtrace.Keyring({"key": engine_table("markllm-unigram", seed)})["key"]
        draws = draw(key, human_ids)
        parts = (draws.part(n, n + 1000) for n in range(0, len(human_ids), 1000))
        return np.mean([part.scores[part.previous < 0].mean() for part in parts])

    table = engine_table("markllm-unigram", max(range(200), key=favour))
    bundles = [keyed(window, table, alpha=1e-3) for window in windows]
    plain = [
        stats.binom.sf(b.result["green_tokens"] - 1, b.result["usable_tokens"], 0.5)
        for b in bundles
    ]
    assert np.mean(np.array(plain) <= 1e-3) > 0.01
    assert np.mean([bundle.found for bundle in bundles]) < 0.01


def test_synthid_is_judged_against_its_own_table(keyed):
    ids = np.random.default_rng(0).integers(0, 50_000, 200_000)
    result = keyed(ids, SYNTHID | {"keys": list(range(30)), "sampling_table_seed": 3}).result
    coins = 30 * result["engine"]["tokens_scored"]
    assert (result["engine"]["total"] - coins / 2) / np.sqrt(coins / 4) > 6
    assert abs(result["statistic"]) < 3


def test_synthid_weights_are_judged_against_the_tables_own_patterns():
    """A table's 65,536 rows are not quite a sample of fair coins, which a long text would show."""
    key = wmtrace.Keyring({"key": SYNTHID | {"keys": list(range(0, 90, 3))}})["key"]
    every_hash = np.column_stack([np.full((2**16, 4), 9), np.arange(2**16)])
    rule = point_rule(key)
    _, outcomes = rule.observe(key, every_hash, key.seeds(every_hash))
    np.testing.assert_allclose(rule.table.points[:, outcomes].mean(axis=1), rule.table.means)
    assert abs(outcomes.mean() - layer_weights(30).sum() / 2) > 0.005


@pytest.mark.parametrize(
    "settings",
    [
        {"keys": [7, 7 + 2**16] * 5},
        {"keys": list(range(30)), "sampling_table_size": 100, "sampling_table_seed": 4},
        {"keys": [3] * 8, "dialect": "deepmind-synthid"},
    ],
)
def test_synthid_layers_that_move_together_do_not_count_twice(settings):
    key = wmtrace.Keyring({"key": SYNTHID | settings})["key"]
    scores = score_tokens(key, np.random.default_rng(0).integers(0, 50_000, 50_000)).scores
    assert scores.var() < 1.05 * key.null.variance


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "factors"), [("lefthash", (1.5, 3)), ("selfhash", (3, 10)), ("vllm", (1, 1))]
)
def test_only_a_key_whose_tokenizer_shows_the_common_words_pays_the_smaller_factor(
    name, factors, keyed
):
    table = engine_table(name, 0)
    key = wmtrace.Keyring({"key": table})["key"]
    ids = [1, 2, 3, 4]
    for start in range(100, 900, 20):
        windows = key.candidate_windows(ids, np.arange(start, start + 20))
        ids.append(start + int(key.scores(windows, key.seeds(windows)).argmax()))
    for fields, factor in zip(({"tokenizer": "distilbert/distilgpt2"}, {}), factors, strict=True):
        result = keyed(ids, table | fields).result
        assert result["adjusted_p_value"] / result["p_value"] == pytest.approx(factor)


def test_deepminds_hash_is_not_taken_for_independent_coins():
    ids = np.random.default_rng(0).integers(0, 50_000, 40_000)
    excesses = []
    for seed in range(25):
        keys = random.Random(seed).sample(range(2**31), 30)
        table = {"dialect": "deepmind-synthid", "keys": keys, "ngram_len": 5}
        key = wmtrace.Keyring({"key": table})["key"]
        scored = score_tokens(key, ids)
        excesses.append(scored.scores.var() / key.null.variance)
        z = 3.09 * scored.scores.std() * 1000**0.5
        log_tail = scored.table.log_tail(round(15_000 + z), np.array([1000.0]))
        assert np.exp(log_tail) > 0.8e-3
    assert max(excesses) > 1.04


@pytest.mark.parametrize("tokens", [10, 100])
def test_deepminds_far_tail_holds_against_the_law_of_its_own_scores(tokens):
    # Of the first 25 seeds, this one's layers have the most variance together.
    keys = random.Random(21).sample(range(2**31), 30)
    key = wmtrace.Keyring({"key": {"dialect": "deepmind-synthid", "keys": keys, "ngram_len": 5}})
    scored = score_tokens(key["key"], np.random.default_rng(1).integers(0, 50_000, 10**6))
    law = np.bincount(scored.scores.astype(int)) / len(scored.scores)
    tails = reduce(np.convolve, [law] * tokens)[::-1].cumsum()[::-1]
    total = int(np.argmax(tails < 1e-8))
    assert np.exp(scored.table.log_tail(total, np.array([float(tokens)]))) > 0.9 * tails[total]
    assert np.exp(key["key"].null.log_tail(total, tokens)) < 0.5 * tails[total]
