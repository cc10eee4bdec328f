"""The fast paths give exactly what the `tokenizers` library gives."""

import json
import random
from pydoc_data.topics import topics

import pytest
from tokenizers import Tokenizer

from wmtrace.tokens.accelerator import Accelerator, load_accelerator
from wmtrace.tokens.chunks import Tokenized
from wmtrace.tokens.model_files import find_model_file
from wmtrace.tokens.subwords import load_tokenizer

pytestmark = pytest.mark.hub

GPT2 = "distilbert/distilgpt2"
PIECES = [*" \n\t\r'sS1._/\0\x0b\x1c\x85\xa0\xe9\u0301\u093f\u0e48\u200b\u2019\u2028\u2163"]
PIECES += [*"\u24b6\u3000\u4e2d\U0001f600\u0663\xb2", "ll", "The", " word", "4567", "<|endoftext|>"]
LLAMA_3_RULE = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def texts():
    draw = random.Random(0)
    odd = ["".join(draw.choices(PIECES, k=draw.randint(1, 8))) for _ in range(6000)]
    return [*odd, *sorted(topics.values())[:20]]


def with_splitting_rule(pattern, folder):
    config = json.loads(find_model_file(GPT2, "tokenizer.json").read_bytes())
    split = {
        "type": "Split",
        "pattern": {"Regex": pattern},
        "behavior": "Isolated",
        "invert": False,
    }
    steps = [split, config["pre_tokenizer"] | {"use_regex": False}]
    config["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    (folder / "tokenizer.json").write_text(json.dumps(config))
    return folder / "tokenizer.json"


@pytest.mark.parametrize("model", [GPT2, "HuggingFaceTB/SmolLM2-135M-Instruct", LLAMA_3_RULE])
def test_the_accelerator_agrees_or_declines(model, tmp_path):
    is_rule = model == LLAMA_3_RULE
    path = (
        with_splitting_rule(model, tmp_path)
        if is_rule
        else find_model_file(model, "tokenizer.json")
    )
    reference = Tokenizer.from_file(str(path))
    accelerator = load_accelerator(path, reference)
    answered = {
        text: ids.tolist() for text in texts() if (ids := accelerator.ids(text)) is not None
    }
    assert len(answered) > 1000
    encode = reference.encode
    assert [
        t for t, ids in answered.items() if ids != encode(t, add_special_tokens=False).ids
    ] == []


def test_a_splitting_rule_that_tokie_misreads_is_not_accelerated(tmp_path):
    path = with_splitting_rule(r"\p{L}+|\p{N}|.", tmp_path)
    reference = Tokenizer.from_file(str(path))
    assert Accelerator(path).ids("two words").tolist() != reference.encode("two words").ids
    assert load_accelerator(path, reference) is None


@pytest.mark.parametrize("model", [GPT2, "google-t5/t5-small"])
def test_ids_and_extents_are_the_librarys_however_busy_the_tokenizer(model):
    reference = Tokenizer.from_file(str(find_model_file(model, "tokenizer.json")))
    reference.no_truncation()
    for text in texts()[::10]:
        expected = reference.encode(text, add_special_tokens=False)
        tokenized = Tokenized(load_tokenizer(model), text)
        assert tokenized.ids.tolist() == expected.ids
        assert list(map(tokenized.extent, range(len(expected.ids)))) == expected.offsets
