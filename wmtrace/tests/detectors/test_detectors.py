import json

import numpy as np
import pytest

import wmtrace
from wmtrace.core import progress
from wmtrace.detectors.greenlist import is_green
from wmtrace.dialects.toy import DEMO_SECRET

TOYS = ["kgw-toy", "unigram-toy"]
LEFTHASH = {"dialect": "transformers-kgw", "device": "cpu", "vocab_size": 1000, "hashing_key": 99}


def marked(table, length=200, seed=0):
    return wmtrace.generate_toy(wmtrace.Keyring({"key": table})["key"], length, seed=seed)


@pytest.mark.parametrize("gamma", [0.1, 0.25, 0.4])
@pytest.mark.parametrize("dialect", TOYS)
def test_round_trip_with_negative_controls(dialect, gamma, keyed, prose):
    table = {"dialect": dialect, "key": "ours", "gamma": gamma, "delta": 4.0}
    text = marked(table)
    assert len(text.split()) == 200
    assert keyed(text, table).verdict == {
        "grade": "E3",
        "decision": "scheme_evidence",
        "alpha": 1e-4,
    }
    controls = [
        (text, table | {"key": "theirs"}),
        (prose, table),
        (wmtrace.generate_toy(None), table),
    ]
    assert {keyed(*control).verdict["decision"] for control in controls} == {"no_scheme_evidence"}


def test_generation_is_seeded():
    table = {"dialect": "kgw-toy"}
    assert marked(table, seed=3) == marked(table, seed=3) != marked(table, seed=4)


def test_is_green_is_what_the_detector_counts(keyed):
    words = marked({"dialect": "kgw-toy"}).lower().replace(".", "").split()
    pairs = {tuple(words[i : i + 2]) for i in range(len(words) - 1)}
    result = keyed(" ".join(words), {"dialect": "kgw-toy"}).result
    assert result["usable_tokens"] == len(pairs)
    assert result["green_tokens"] == sum(is_green(DEMO_SECRET, [a], b, 0.25) for a, b in pairs)


@pytest.mark.parametrize("dialect", TOYS)
@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("", "E0"),
        ("日本語の文章です。" * 50, "E0"),
        ("Far too short.", "E1"),
        ("yes no " * 500, "E1"),
    ],
)
def test_abstention(dialect, text, grade, keyed):
    verdict = keyed(text, {"dialect": dialect}).verdict
    assert (verdict["grade"], verdict["decision"]) == (grade, "abstain")
    assert "more text" in verdict["reason"]


def test_too_short_means_that_no_result_could_reach_alpha(keyed):
    # 3 * 0.25 ** 7 > 1e-4 > 3 * 0.25 ** 8, where 3 is lefthash's key inflation factor.
    assert keyed(range(8), LEFTHASH).verdict["grade"] == "E1"
    assert keyed(range(9), LEFTHASH).verdict["grade"] == "E3"
    assert keyed(range(8), LEFTHASH, alpha=0.01).verdict["grade"] == "E3"


def test_repeating_a_text_adds_no_evidence(keyed):
    ids = [*range(100), 0]
    once, often = keyed(ids, LEFTHASH).result, keyed(ids[:-1] * 30, LEFTHASH).result
    assert once["p_value"] == often["p_value"]
    assert often["engine"]["tokens_scored"] == 2999


def test_repeats_are_judged_by_seed_and_not_by_ngram(keyed):
    # Wide lefthash seeds from the last token alone, so these 100 trigrams end in one pair.
    ids = [token for first in range(2, 102) for token in (first, 0, 1)]
    assert keyed(ids, LEFTHASH | {"context_width": 2}).result["usable_tokens"] == 199


def test_the_adjusted_p_value_pays_for_every_key_and_decides():
    text = marked({"dialect": "kgw-toy"}, 30)

    def first_of(count, alpha):
        others = {f"other-{n}": {"dialect": "kgw-toy", "key": n} for n in range(count - 1)}
        keyring = wmtrace.Keyring({"key": {"dialect": "kgw-toy"}} | others)
        bundles = wmtrace.analyze(text, keyring=keyring, alpha=alpha)
        return next(bundle for bundle in bundles if bundle.detector.get("key_id") == "key")

    alone = first_of(1, 0.5).result["adjusted_p_value"]
    assert first_of(10, 0.5).result["adjusted_p_value"] == pytest.approx(10 * alone)
    assert first_of(1, 2 * alone).found
    assert not first_of(10, 2 * alone).found


def test_overwhelming_evidence_keeps_a_finite_logarithm(keyed):
    bundle = keyed(marked({"dialect": "kgw-toy"}, 4000), {"dialect": "kgw-toy"})
    assert bundle.result["p_value"] == 0
    assert -5000 < bundle.result["log10_p_value"] < -324
    json.dumps(bundle.to_dict(), allow_nan=False)


@pytest.mark.parametrize(("secret", "warned"), [(DEMO_SECRET, True), ("private", False)])
def test_a_match_under_a_published_key_says_so(secret, warned, keyed):
    table = {"dialect": "kgw-toy", "key": secret}
    limits = " ".join(keyed(marked(table), table).scope["does_not_support"])
    assert ("anyone could have produced" in limits) == warned


def test_without_a_keyring_the_scope_says_no_production_key_was_tested(prose, keyed):
    bundles = [bundle for bundle in wmtrace.analyze(prose) if "key_id" in bundle.detector]
    assert [bundle.detector["name"] for bundle in bundles] == TOYS
    assert all("No production key was tested" in str(bundle.scope) for bundle in bundles)
    assert "No production key" not in str(keyed(prose, {"dialect": "kgw-toy"}).scope)


@pytest.mark.hub
def test_line_ends_and_a_byte_order_mark_change_nothing(vectors, keyed):
    row = vectors["synthid-ngram5-2"]
    saved = "\ufeff" + row["text"].replace("\n", "\r\n")
    assert (
        keyed(saved, row["key"]).result["p_value"]
        == keyed(row["text"], row["key"]).result["p_value"]
    )


@pytest.mark.parametrize("ids", [[-100, 3], [2**32], [1.5, 2], [[1, 2]], "text", [True], [2**70]])
def test_what_is_not_token_ids_is_refused(ids):
    with pytest.raises(wmtrace.WMTraceError, match="token"):
        wmtrace.analyze_tokens(ids, keyring=wmtrace.Keyring({"key": LEFTHASH}))


def test_token_ids_may_be_any_integer_array(keyed):
    strided = np.arange(400, dtype=np.int64)[::2]
    expected = keyed(strided.tolist(), LEFTHASH)
    assert keyed(strided, LEFTHASH) == keyed(strided.astype(np.uint16), LEFTHASH) == expected


def test_a_token_outside_the_vocabulary_abstains(keyed):
    assert "vocab_size" in keyed([*range(50), 1000], LEFTHASH).verdict["reason"]


def test_toy_keys_do_not_read_token_ids(keyed):
    assert keyed(range(100), {"dialect": "kgw-toy"}).verdict["grade"] == "E0"


@pytest.mark.parametrize("alpha", [0, 1, -1, float("nan")])
def test_impossible_alpha_is_refused(alpha):
    with pytest.raises(wmtrace.WMTraceError, match="alpha"):
        wmtrace.analyze("some text", alpha=alpha)


def test_long_work_reports_progress(keyed):
    reports = []
    with progress.listening(lambda *report: reports.append(report)):
        keyed(range(20_000), {"dialect": "vllm-gumbel", "key": 1})
    assert [done for activity, done, _ in reports if activity == "Scoring"][:2] == [0, 8192]
