"""Texts and token sequences that each engine's own code generated or scored."""

import pytest

from wmtrace.dialects import DIALECTS, key_class
from wmtrace.prng.cpu import CpuDevice

PANGRAM = [464, 2068, 7586, 21831, 18045, 625, 262, 16931, 3290, 13]


def offline(table):
    return {name: value for name, value in table.items() if name != "tokenizer"}


def other_key(table):
    if "keys" in table:
        return table | {"keys": [key + 1001 for key in table["keys"]]}
    if table.get("seeding_scheme", "").startswith("ff-"):
        return table | {"seeding_scheme": table["seeding_scheme"] + "1"}
    name = key_class(table["dialect"]).secret_field()
    return table | {name: "abcdef" if table["dialect"] == "sglang-gumbel" else 7654321}


def engines(score, table):
    """TextSeal takes its logarithms in float32."""
    return pytest.approx(score, rel=1e-6 if table["dialect"] == "textseal-gumbel" else 1e-12)


def test_every_engine_dialect_has_vectors(vectors):
    covered = {row["key"]["dialect"] for row in vectors.values()}
    assert covered == {name for name in DIALECTS if key_class(name).reads_token_ids}


def test_tokens_give_the_engines_score(vector, keyed):
    bundle = keyed(vector["token_ids"], offline(vector["key"]))
    assert bundle.result["engine"] == engines(vector["engine"], vector["key"])


@pytest.mark.hub
def test_text_gives_the_engines_score_and_the_expected_verdict(vector, keyed):
    bundle = keyed(vector["text"], vector["key"])
    assert bundle.result["engine"] == engines(vector["engine_from_text"], vector["key"])
    assert bundle.verdict["grade"] == "E3"
    assert vector["expect"] in ("either", "found" if bundle.found else "not-found")


def test_another_key_finds_nothing(vector, keyed):
    assert not keyed(vector["token_ids"], other_key(offline(vector["key"]))).found


def test_other_settings_give_the_engines_score(scored_vector, keyed):
    bundle = keyed(scored_vector["token_ids"], scored_vector["key"])
    assert bundle.result["engine"] == engines(scored_vector["engine"], scored_vector["key"])
    assert not bundle.found


@pytest.mark.parametrize(
    ("table", "count", "total"),
    [
        ({"dialect": "vllm-gumbel", "key": 42}, 10, 8.599313427538),
        ({"dialect": "sglang-gumbel", "key": "0123456789abcdef"}, 6, 4.264035048398),
    ],
)
def test_known_answers(keyed, table, count, total):
    expected = {"tokens_scored": count, "total": pytest.approx(total, abs=1e-11)}
    assert keyed(PANGRAM, table).result["engine"] == expected


def test_sglang_counts_only_its_first_contexts_but_the_test_uses_all(keyed):
    result = keyed(list(range(6000)), {"dialect": "sglang-gumbel", "key": "1f"}).result
    assert result["engine"]["tokens_scored"] == 4096
    assert result["usable_tokens"] == 5996


def test_the_loop_that_fools_transformers_is_not_flagged(vectors, keyed):
    row = vectors["unwatermarked-0-loop"]
    bundle = keyed(row["token_ids"], offline(row["key"]))
    assert bundle.result["engine"]["total"] / bundle.result["engine"]["tokens_scored"] > 0.9
    assert bundle.verdict["decision"] == "no_scheme_evidence"


@pytest.mark.hub
def test_simple_1_takes_the_tokenizers_length_and_a_gamma_of_one_half(keyed):
    """T5's config has 32,128 entries, and its tokenizer 32,100."""
    table = {"tokenizer": "google-t5/t5-small", "device": "cpu"}
    tokens = [100]
    for step in range(100):
        tokens.append(int(CpuDevice().permutation(15485863 * tokens[-1], 32100, 16050)[-1 - step]))
    bundle = keyed(tokens, table | {"dialect": "lm-watermarking", "seeding_scheme": "simple_1"})
    assert bundle.found
    assert bundle.result["engine"] == {"tokens_scored": 100, "total": 100}
    assert not keyed(tokens, table | {"dialect": "transformers-kgw"}).found
