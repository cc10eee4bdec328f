import numpy as np
import pytest

import wmtrace
from wmtrace.choice import classes, kernels
from wmtrace.choice.classes import judge_choices
from wmtrace.choice.kernels import repeat_lengths
from wmtrace.tokens.subwords import load_tokenizer

GPT2 = "distilbert/distilgpt2"


def class_of(word, text, tokenizer=GPT2, **options):
    """The class of the last token that spells `word`."""
    tokens = load_tokenizer(tokenizer).encode(text)
    spellings = [load_tokenizer(tokenizer).token_bytes(token).strip() for token in tokens.tolist()]
    place = len(spellings) - 1 - spellings[::-1].index(word.encode())
    return judge_choices(tokens, tokenizer, **options).classes[place]


def test_repeat_lengths_are_those_of_a_plain_search():
    tokens = np.random.default_rng(0).integers(0, 6, 200).tolist()
    expected = [
        sum(
            any(tokens[j - n : j] == tokens[end - n : end] for j in range(n, end))
            for n in range(1, min(4, end) + 1)
        )
        for end in range(1, len(tokens) + 1)
    ]
    assert np.mean(repeat_lengths(np.array(tokens)) == expected) > 0.9  # Some slots collide.
    assert not repeat_lengths(np.arange(5000)).any()


@pytest.mark.hub
@pytest.mark.parametrize("tokenizer", [GPT2, "google/flan-t5-small"])
def test_a_fresh_word_weighs_more_than_a_copied_one(tokenizer):
    text = "We saw a heavy wooden cart in the yard."
    fresh = class_of("cart", text, tokenizer)
    assert class_of("cart", f"{text} {text}", tokenizer) < fresh - 1
    assert class_of("cart", text, tokenizer, prompt=f"Repeat this: {text}") < fresh - 1
    assert class_of("cart", text, tokenizer, prompt="Write one sentence.") == fresh


@pytest.mark.hub
def test_ids_outside_the_vocabulary_and_a_missing_tokenizer_do_no_harm(tmp_path):
    tokens = np.array([464, 2**32 - 1, 50257, 3290])
    assert judge_choices(tokens, GPT2).weights == "tokens"
    assert judge_choices(tokens, None).weights == "repeats"
    assert judge_choices(tokens, str(tmp_path / "tokenizer.json")).weights == "repeats"


@pytest.mark.hub
@pytest.mark.parametrize("tokenizer", [GPT2, "google/flan-t5-small"])
def test_a_proxy_knows_which_word_was_forced_whatever_the_tokenizer(tokenizer):
    text = "Caf\xe9 owners in the United States like the green table."
    forced, free = (
        class_of(word, text, tokenizer, proxy_model=GPT2) for word in ("States", "green")
    )
    assert forced + 2 < free
    assert forced < class_of("States", text, tokenizer)


@pytest.mark.hub
def test_a_long_text_is_read_in_overlapping_passes_up_to_a_limit(prose, monkeypatch):
    from wmtrace.choice.proxy import load_proxy

    tokenizer = load_tokenizer(GPT2)
    tokens = tokenizer.encode(prose)[:150]
    spellings = [tokenizer.token_bytes(token) for token in tokens.tolist()]
    proxy = load_proxy(GPT2)
    whole = proxy.forecast(spellings, None)
    monkeypatch.setattr(proxy, "_pass_length", 64)
    in_passes = proxy.forecast(spellings, None)
    np.testing.assert_allclose(in_passes[:63], whole[:63], atol=1e-2)
    assert np.corrcoef(in_passes[63:, 0], whole[63:, 0])[0, 1] > 0.55
    assert np.corrcoef(in_passes[64:, 0], whole[63:-1, 0])[0, 1] < 0.3

    monkeypatch.setattr(classes, "MOST_PROXY_TOKENS", 30)
    limited, without = judge_choices(tokens, GPT2, GPT2), judge_choices(tokens, GPT2)
    assert (limited.classes[30:] == without.classes[30:]).all()
    assert (limited.classes[:30] != without.classes[:30]).any()


def test_a_tokenizer_that_cannot_be_loaded_earns_no_smaller_factor(keyed):
    table = {"dialect": "markllm-unigram", "hash_key": 7, "vocab_size": 50257}
    key = wmtrace.Keyring({"key": table})["key"]
    tokens = np.arange(300)
    windows = key.windows(tokens)
    green = tokens[key.scores(windows, key.seeds(windows)).astype(bool)][:40].tolist()
    without = keyed(green, table).result["p_value"]
    assert keyed(green, table | {"tokenizer": "./missing.json"}).result["p_value"] == without < 1e-6


@pytest.mark.hub
def test_a_token_that_another_thread_met_meanwhile_is_no_error(monkeypatch):
    vocabulary = classes._Vocabulary(load_tokenizer(GPT2))
    tokens = np.arange(1000, 1020)
    summed = kernels.summed_effects

    def overtaken(*arguments):
        sums = summed(*arguments)
        vocabulary._meet(tokens.tolist(), vocabulary.tokenizer)
        return sums

    monkeypatch.setattr(kernels, "summed_effects", overtaken)
    assert np.isfinite(vocabulary.log_odds(tokens)).all()
