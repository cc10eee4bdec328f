"""Models that ship vocab.json and merges.txt, against transformers' reading of the same files."""

import json
import shutil

import pytest
from huggingface_hub import hf_hub_download

from wmtrace.core.errors import UntestableError
from wmtrace.tokens.subwords import load_tokenizer

pytestmark = pytest.mark.hub

TEXT = "</s>Ça coûte 12345 €, isn't it?\n\n  \U0001f642 <pad> done<extra>"
OPT_SETTINGS = {
    **dict.fromkeys(("bos_token", "eos_token", "unk_token"), "</s>"),
    "pad_token": {"content": "<pad>", "__type": "AddedToken"},
    "add_bos_token": True,
}


@pytest.fixture
def opt(tmp_path):
    """OPT's files hold RoBERTa's vocabulary, and name no tokenizer class."""
    for name in ("vocab.json", "merges.txt"):
        shutil.copy(hf_hub_download("FacebookAI/roberta-base", name), tmp_path / name)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "opt", "vocab_size": 50272}))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(OPT_SETTINGS))
    return tmp_path


@pytest.mark.parametrize("added", [{}, {"<extra>": 50265}])
def test_ids_and_length_are_those_of_transformers(opt, added, prose):
    transformers = pytest.importorskip("transformers")
    (opt / "added_tokens.json").write_text(json.dumps(added))
    theirs = transformers.AutoTokenizer.from_pretrained(opt)
    for source in (opt, opt / "vocab.json"):
        ours = load_tokenizer(str(source))
        expected = theirs(prose + TEXT, add_special_tokens=False).input_ids
        assert ours.encode(prose + TEXT).tolist() == expected
        assert len(ours) == len(theirs) == 50265 + len(added)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("tokenizer_config.json", '{"tokenizer_class": "Qwen2Tokenizer"}', "does not split"),
        ("vocab.json", "{", "damaged"),
    ],
)
def test_files_that_would_give_other_ids_are_refused(opt, name, content, words):
    (opt / name).write_text(content)
    with pytest.raises(UntestableError, match=words):
        load_tokenizer(str(opt))
