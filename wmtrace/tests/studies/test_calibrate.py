"""`wmtrace calibrate`. The calibration of the tests themselves is in test_calibration.py."""

import json
from pydoc_data.topics import topics

import pytest
from scipy import stats

import wmtrace
from wmtrace.dialects.families.engine_rules import gamma_p_below
from wmtrace.stats.intervals import measured_rate

TOY = {"dialect": "kgw-toy"}
KEYRING = wmtrace.Keyring({"ours": TOY, "other": TOY | {"key": "another"}})
HUMAN = sorted(set(topics.values()))[:30]
MARKED = [wmtrace.generate_toy(KEYRING["ours"], 120, seed=seed) for seed in range(20)]


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (0, 5000), (3, 40), (40, 40), (17, 10**6)])
def test_intervals_are_clopper_and_pearsons(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="exact")
    rate = measured_rate(hits, trials)
    assert (rate["low"], rate["high"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("tokens", [20, 200])
@pytest.mark.parametrize("variance", [1.0, 0.82])
def test_the_gamma_rule_flags_where_vllm_would(tokens, variance):
    critical = stats.gamma.isf(0.01, tokens / variance, scale=variance)
    flags = gamma_p_below(0.01, variance).flags
    assert (flags(critical * 0.998, tokens), flags(critical * 1.002, tokens)) == (False, True)


def test_detection_grows_with_length_under_the_right_key_only():
    ours, other = wmtrace.calibrate(HUMAN, KEYRING, marked=MARKED, lengths=[10, 100, 5000])["keys"]
    assert [(row["length"], row["wmtrace"]["rate"] > 0.9) for row in ours["detection"]] == [
        (10, False),
        (100, True),
    ]
    assert 15 < ours["tokens_needed"] <= 100
    assert other["tokens_needed"] is None
    assert {row["wmtrace"]["hits"] for key in (ours, other) for row in key["false_positives"]} == {
        0
    }


def test_the_engines_rule_accuses_lists_that_ours_does_not():
    lists = [f"item {n} " * 50 for n in range(200)]
    (row,) = wmtrace.calibrate(lists, KEYRING, lengths=[100])["keys"][0]["false_positives"]
    assert (row["wmtrace"]["hits"], row["wmtrace"]["trials"]) == (0, 200)
    assert row["engine"]["low"] > 0.2


def test_copies_count_once():
    assert wmtrace.calibrate(HUMAN[:5] * 3, KEYRING) == wmtrace.calibrate(HUMAN[:5], KEYRING)


def test_an_untestable_key_has_no_rate():
    keyring = wmtrace.Keyring({"k": {"dialect": "vllm-gumbel", "key": 1}})
    (key,) = wmtrace.calibrate(HUMAN[:2], keyring)["keys"]
    assert key["false_positives"] == []
    assert "tokenizer" in key["not_tested"]


def test_the_command_reads_folders_and_tables_and_warns_of_excess(cli, tmp_path, keyring_file):
    (tmp_path / "human").mkdir()
    for number, text in enumerate(HUMAN):
        (tmp_path / "human" / f"{number}.txt").write_text(text, "utf-8")
    lines = [json.dumps({"text": text}) for text in MARKED]
    (tmp_path / "marked.jsonl").write_text("\n".join([*lines, "broken"]))
    options = ["--keyring", keyring_file(ours=TOY)]
    done = cli("calibrate", "human", *options, "--marked", "marked.jsonl", "--plot", "plot.pdf")
    assert "The rates agree with alpha" in done.stdout
    assert "Finding 95% of the marked texts takes" in done.stdout
    assert "marked.jsonl:21" in done.stderr
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    assert "More texts were flagged" in cli("calibrate", "marked.jsonl", *options).stdout
    assert json.loads(cli("calibrate", "human", *options, "--json").stdout)["unmarked_texts"] == 30
