"""Prompts and proxy models, through each interface that users call."""

import json

import numpy as np
import pytest

import wmtrace
from wmtrace.detectors.scoring import score_tokens

pytestmark = pytest.mark.hub

PROXY = "distilbert/distilgpt2"
PROMPT = "Please write a packing list for a weekend hiking trip, with a tent and a bucket."


@pytest.fixture(scope="module")
def chat(data):
    return json.loads((data / "chat-answers.json").read_text("utf-8"))


def test_a_prompt_in_front_is_not_scored_and_spans_still_point_into_the_input(chat, keyed):
    answer, table = chat["list"], chat["key"]
    pasted = PROMPT.replace(", ", ",\n") + "\n\n" + answer
    alone, after = (keyed(text, table, prompt=PROMPT).result for text in (answer, pasted))
    assert after["log10_p_value"] == alone["log10_p_value"] < -4
    assert after["spans"][0]["start"] == alone["spans"][0]["start"] + len(pasted) - len(answer)
    assert keyed(pasted, table).result["usable_tokens"] > after["usable_tokens"]
    assert keyed(PROMPT, table, prompt=PROMPT).abstained


def test_no_prompt_makes_unmarked_text_match(chat, prose, keyed):
    for prompt in (PROMPT, chat["list"], prose[100:], "", "\ud800"):
        assert keyed(prose, chat["key"], prompt=prompt).verdict["decision"] == "no_scheme_evidence"
    with pytest.raises(wmtrace.WMTraceError, match="prompt must be text"):
        keyed(prose, chat["key"], prompt=[1, 2])


def test_the_command_takes_a_prompt(chat, cli, keyring_file, keyed):
    options = "--keyring", keyring_file(key=chat["key"]), "--prompt", PROMPT, "--json"
    done = cli("analyze", *options, stdin=f"{PROMPT}\n\n{chat['list']}")
    expected = keyed(chat["list"], chat["key"], prompt=PROMPT).result["log10_p_value"]
    assert json.loads(done.stdout)["bundles"][1]["result"]["log10_p_value"] == expected


def test_a_proxy_changes_the_weights_and_no_plain_count(chat, prose, keyed):
    proxied = chat["key"] | {"proxy_model": PROXY}
    without, with_proxy = (keyed(chat["list"], table).result for table in (chat["key"], proxied))
    assert (without["weights"], with_proxy["weights"]) == ("tokens", "proxy")
    assert without["log10_p_value"] != with_proxy["log10_p_value"] < -4
    assert (without["engine"], without["statistic"]) == (
        with_proxy["engine"],
        with_proxy["statistic"],
    )
    assert not keyed(prose, proxied).found


def test_weights_are_the_same_under_every_key():
    tokens = np.arange(400, 460)
    tables = [{"dialect": "vllm-gumbel", "key": secret} for secret in (1, 2)]
    keys = [
        wmtrace.Keyring({"k": table | {"tokenizer": PROXY, "proxy_model": PROXY}})["k"]
        for table in tables
    ]
    first, second = (score_tokens(key, tokens) for key in keys)
    assert (first.classes == second.classes).all()
    assert (first.points != second.points).any()


def test_a_proxy_that_cannot_be_loaded_is_no_clean_result(chat, keyed, tmp_path):
    bundle = keyed(chat["list"], chat["key"] | {"proxy_model": str(tmp_path)})
    assert bundle.key_untestable
    assert "proxy_model" in bundle.verdict["reason"]


def test_a_scan_uses_the_proxy(chat, prose, keyed, tmp_path):
    table = chat["key"] | {"proxy_model": PROXY}
    rows = [json.dumps({"text": text}) for text in (chat["list"], prose)]
    (source := tmp_path / "in.jsonl").write_text("\n".join(rows))
    output = tmp_path / "out.jsonl"
    summary = wmtrace.scan([source], output, keyring=wmtrace.Keyring({"key": table}))
    first = json.loads(output.read_text().splitlines()[0])["bundles"][1]["result"]
    assert (summary["tested"], summary["hits"]) == (2, 1)
    assert first["log10_p_value"] == keyed(chat["list"], table).result["log10_p_value"]
