import shutil

import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from wmtrace.tokens import chunks
from wmtrace.tokens.model_files import find_model_file
from wmtrace.tokens.subwords import load_tokenizer
from wmtrace.tokens.words import WORDS, word_id

KGW = {"dialect": "transformers-kgw", "device": "cpu"}


@pytest.fixture
def trained(tmp_path, prose):
    """Like Llama 2's, it marks the start of its input. It also truncates and pads."""
    tokenizer = Tokenizer(models.BPE(unk_token="?"))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("_"), normalizers.Replace(" ", "_")]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split("_", "merged_with_next")
    trainer = trainers.BpeTrainer(vocab_size=200, special_tokens=["?"], show_progress=False)
    tokenizer.train_from_iterator([prose], trainer)
    expected = tokenizer.encode(prose * 5).ids
    tokenizer.enable_truncation(8)
    tokenizer.enable_padding(length=9999)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path, expected


@pytest.mark.parametrize("name", ["", "tokenizer.json"])
def test_chunks_truncation_and_padding_do_not_change_the_tokens(trained, name, prose, monkeypatch):
    folder, expected = trained
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 100)
    assert load_tokenizer(str(folder / name)).encode(prose * 5).tolist() == expected


@pytest.mark.hub
@pytest.mark.parametrize("model", ["distilbert/distilgpt2", "google-t5/t5-small"])
def test_chunks_do_not_change_a_real_models_tokens(model, vectors, monkeypatch):
    text = "\n".join(row["text"] for row in vectors.values()) + "\nword" * 900
    tokenizer = load_tokenizer(model)
    whole = tokenizer.encode(text).tolist()
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 500)
    assert len(list(chunks.chunk_bounds(text))) > 50
    assert tokenizer.encode(text).tolist() == whole


def test_a_lone_surrogate_is_tokenised_like_any_unknown_character(trained):
    assert len(load_tokenizer(str(trained[0])).encode("the \ud800 Work")) > 2


def test_words_are_ascii_whole_and_caseless():
    expected = [word_id(word) for word in ("the", "opens", "at", "9")]
    assert WORDS.encode("THE café opens, at 9!").tolist() == expected


@pytest.mark.parametrize("contents", [None, "{}", "\x00"])
def test_a_missing_or_broken_tokenizer_abstains_with_the_remedy(contents, tmp_path, prose, keyed):
    path = tmp_path / "tokenizer.json"
    if contents:
        path.write_text(contents)
    bundle = keyed(prose, KGW | {"tokenizer": str(path)})
    assert bundle.verdict["grade"] == "E0"
    assert str(path) in bundle.verdict["reason"]


def test_an_unreachable_hub_abstains_with_the_remedy(prose, keyed, monkeypatch):
    def unreachable(*arguments):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    bundle = keyed(prose, KGW | {"tokenizer": "example/never-downloaded"})
    assert bundle.verdict["grade"] == "E0"
    assert "network" in bundle.verdict["reason"]


@pytest.mark.hub
def test_a_guessed_vocabulary_can_confirm_a_mark_but_not_deny_one(vectors, keyed, tmp_path):
    shutil.copy(find_model_file("distilbert/distilgpt2", "tokenizer.json"), tmp_path)
    table = KGW | {"tokenizer": str(tmp_path)}
    assert keyed(vectors["kgw-lefthash-default-0"]["text"], table).found
    unmarked = vectors["unwatermarked-0"]["text"]
    assert "vocab_size" in keyed(unmarked, table).verdict["reason"]
    assert not keyed(unmarked, table | {"vocab_size": 50257}).abstained
