"""A miss says so when a typical mark would probably have been missed too."""

import json

import numpy as np
import pytest

import wmtrace
from wmtrace.present.sentences import bare_statements, statements

WARNING = "would be missed more often than found"
TOKENIZER = "distilbert/distilgpt2"
GUMBEL = {"dialect": "vllm-gumbel", "key": 7, "tokenizer": TOKENIZER}
GREEN = {"dialect": "transformers-kgw", "hashing_key": 7, "tokenizer": TOKENIZER, "device": "cpu"}


def headline(bundles):
    return statements(bundles)[0]


def bare_verdict(bundles):
    return bare_statements(bundles)[0]


def bundles_of(text, **tables):
    return wmtrace.analyze(text, keyring=wmtrace.Keyring(tables))


@pytest.mark.hub
@pytest.mark.parametrize("sentence", [headline, bare_verdict])
def test_short_and_predictable_texts_are_told_from_ordinary_ones(sentence, prose):
    predictable = "".join(f"{n % 3}. The item is the item.\n" for n in range(30))
    assert len(predictable) > 700
    assert WARNING in sentence(bundles_of(prose[:150], mine=GUMBEL))
    assert WARNING in sentence(bundles_of(predictable, mine=GUMBEL))
    assert WARNING not in sentence(bundles_of(prose, mine=GUMBEL))


@pytest.mark.hub
def test_only_the_keys_that_need_more_text_are_named(prose):
    bundles = bundles_of(prose, strong=GUMBEL, faint=GREEN | {"bias": 0.7})
    assert f'a typical mark of key "faint" {WARNING}' in headline(bundles)
    assert "faint" not in bare_verdict(bundles)


@pytest.mark.parametrize("length", [12, 20, 40])
def test_power_is_how_often_a_toy_mark_is_found(length):
    keyring = wmtrace.Keyring({"toy": {"dialect": "kgw-toy", "key": "a secret"}})
    texts = (wmtrace.generate_toy(keyring["toy"], length, seed=seed) for seed in range(150))
    bundles = [wmtrace.analyze(text, keyring=keyring)[1] for text in texts]
    power = np.mean([bundle.result["power"] for bundle in bundles])
    assert np.mean([bundle.found for bundle in bundles]) == pytest.approx(power, abs=0.15)
    assert not any(bundle.is_weak_miss for bundle in bundles if bundle.found)


def test_a_scan_counts_its_weak_misses(prose, tmp_path):
    rows = (json.dumps({"text": text}) for text in (prose[:110], prose, "Hi"))
    (source := tmp_path / "in.jsonl").write_text("\n".join(rows))
    keyring = wmtrace.Keyring({"toy": {"dialect": "kgw-toy", "key": "a secret"}})
    summary = wmtrace.scan([source], tmp_path / "out.jsonl", keyring=keyring)
    assert (summary["tested"], summary["weak_misses"]) == (2, 1)
