import json
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

import wmtrace
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.keyring.creating import trial_table

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

MODEL = "distilbert/distilgpt2"
ENGINES = [name for name in DIALECTS if key_class(name).reads_token_ids]
SYNTHID = {
    "keys": list(range(100, 1300, 40)),
    "ngram_len": 3,
    "sampling_table_size": 2**16,
    "sampling_table_seed": 0,
    "context_history_size": 1024,
}


def key_of(table):
    return wmtrace.Keyring({"key": table})["key"]


def small(dialect, seed=0, **settings):
    return trial_table(dialect, None, seed) | {"vocab_size": 500} | settings


@pytest.fixture(scope="module")
def model():
    return transformers.AutoModelForCausalLM.from_pretrained(MODEL)


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(
        MODEL, pad_token="<|endoftext|>", padding_side="left"
    )


def sample(processor, steps=120, rows=3):
    """A model whose logits are random."""
    generator = torch.Generator().manual_seed(0)
    ids = torch.randint(500, (rows, 1), generator=generator)
    for _ in range(steps):
        logits = processor(ids, torch.randn(rows, 500, generator=generator))
        ids = torch.cat([ids, torch.multinomial(logits.softmax(-1), 1, generator=generator)], 1)
    return ids.tolist()


@pytest.mark.parametrize(
    "table",
    [
        *map(small, ENGINES),
        small("transformers-kgw", seeding_scheme="selfhash", context_width=3),
        small("markllm-kgw", window_scheme="self", f_scheme="min", prefix_length=2),
        small("sglang-gumbel", key_b="beef"),
        small("textseal-gumbel", watermark_type="textseal", ngram=2),
        small("markllm-synthid", watermark_mode="distortionary", num_leaves=3),
        small("lm-watermarking", seeding_scheme="simple_1", select_green_tokens=False),
        *(small(name, device="cuda") for name in ENGINES if "gpu" in key_class(name).model_fields),
    ],
    ids=lambda table: table["dialect"],
)
def test_every_row_of_a_batch_carries_the_mark_of_its_key_alone(table, keyed):
    other = table | small(table["dialect"], seed=1) | ({"key_b": "f"} if "key_b" in table else {})
    for ids in sample(wmtrace.WatermarkProcessor(key_of(table), top_k=40)):
        assert keyed(ids, table).found
        assert not keyed(ids, other).found
    assert not keyed(sample(lambda ids, logits: logits)[0], table).found


@pytest.mark.parametrize(("scheme", "width"), [("lefthash", 1), ("lefthash", 3), ("selfhash", 4)])
def test_green_lists_change_logits_as_transformers_does(scheme, width):
    settings = {"seeding_scheme": scheme, "context_width": width, "hashing_key": 77, "bias": 1.5}
    generator = torch.Generator().manual_seed(1)
    ids = torch.randint(5000, (4, 9), generator=generator)
    logits = torch.randn(4, 5000, generator=generator)
    untouched = logits.clone()
    ours = wmtrace.WatermarkProcessor(
        key_of(small("transformers-kgw", vocab_size=5000, **settings))
    )
    theirs = transformers.WatermarkLogitsProcessor(5000, "cpu", **settings)
    assert torch.equal(ours(ids, logits), theirs(ids, logits))
    assert torch.equal(logits, untouched)


def test_synthid_changes_probabilities_as_transformers_does():
    generator = torch.Generator().manual_seed(1)
    ids = torch.randint(5000, (2, 9), generator=generator)
    logits = torch.randn(2, 5000, generator=generator)
    theirs = transformers.SynthIDTextWatermarkLogitsProcessor(device="cpu", **SYNTHID)
    for length in (7, 8, 9):  # It learns its context one token at a time.
        expected = theirs(ids[:, :length], logits).softmax(-1)
    ours = wmtrace.WatermarkProcessor(key_of(small("transformers-synthid", **SYNTHID)))
    assert torch.allclose(ours(ids, logits).softmax(-1), expected, atol=1e-4)


@pytest.mark.parametrize(
    "dialect",
    ["vllm-gumbel", "vllm-dual-key", "sglang-gumbel", "deepmind-synthid", "tensorrt-llm-gumbel"],
)
def test_distortion_free_dialects_keep_the_distribution_on_average(dialect):
    logits = torch.tensor([1.0, 0.0, -1.0, 0.5]).repeat(1500, 1)
    ids = torch.randint(500, (1500, 4), generator=torch.Generator().manual_seed(0))
    marked = wmtrace.WatermarkProcessor(key_of(small(dialect)))(ids, logits).softmax(-1).double()
    expected = special.softmax([1.0, 0.0, -1.0, 0.5]) * 1500
    assert stats.chisquare(marked.sum(0).numpy(), expected, sum_check=False).pvalue > 0.001
    assert marked.max(-1).values.mean() > 0.8


def test_dipmark_keeps_the_distribution_on_average():
    logits = torch.tensor([1.0, 0.0, -1.0, 0.5]).repeat(1500, 1)
    ids = torch.randint(500, (1500, 5), generator=torch.Generator().manual_seed(0))
    marked = wmtrace.WatermarkProcessor(key_of(small("markllm-dipmark")))(ids, logits).softmax(-1)
    assert marked.mean(0).tolist() == pytest.approx(logits[0].softmax(-1).tolist(), abs=0.03)
    assert (marked == 0).any(-1).float().mean() > 0.5


def test_sweet_leaves_a_predictable_step_alone():
    processor = wmtrace.WatermarkProcessor(key_of(small("markllm-sweet")))
    logits = torch.zeros(2, 500)
    logits[0, 7] = 20
    changed = (processor(torch.tensor([[3], [3]]), logits) != logits).any(-1)
    assert changed.tolist() == [False, True]


@pytest.mark.parametrize(("multiprocessors", "is_known"), [(40, True), (14, False)])
def test_a_key_that_names_no_gpu_marks_as_this_one(multiprocessors, is_known, monkeypatch):
    gpu = SimpleNamespace(
        multi_processor_count=multiprocessors, max_threads_per_multi_processor=1024
    )
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: gpu)
    table = small("markllm-kgw", device="cuda", vocab_size=50000)
    if not is_known:
        with pytest.raises(wmtrace.WMTraceError, match="gpu = 14336"):
            wmtrace.WatermarkProcessor(key_of(table))
        return
    ours, t4, a100 = (
        wmtrace.WatermarkProcessor(key_of(table | gpu))(torch.tensor([[9]]), torch.zeros(1, 50000))
        for gpu in ({}, {"gpu": "T4"}, {"gpu": "A100"})
    )
    assert torch.equal(ours, t4)
    assert not torch.equal(ours, a100)


def test_a_repeated_or_missing_context_is_left_to_chance():
    processor = wmtrace.WatermarkProcessor(key_of(small("vllm-gumbel", context_width=2)))
    logits = torch.zeros(1, 500, dtype=torch.bfloat16)
    for history, is_marked in [([1, 2, 9, 1, 2], False), ([1], False), ([3, 2, 9, 1, 2], True)]:
        output = processor(torch.tensor([history]), logits)
        assert output.dtype == logits.dtype
        assert torch.equal(output, logits) != is_marked


def test_a_toy_key_is_refused():
    with pytest.raises(wmtrace.WMTraceError, match="engine dialect"):
        wmtrace.WatermarkProcessor(key_of({"dialect": "kgw-toy"}))


@pytest.mark.hub
@pytest.mark.parametrize("scheme", ["lefthash", "selfhash", "synthid"])
def test_transformers_own_detector_finds_a_real_models_batch(scheme, model, tokenizer):
    settings = (
        SYNTHID
        if scheme == "synthid"
        else {"seeding_scheme": scheme, "context_width": 2, "bias": 4.0}
    )
    dialect = "transformers-synthid" if scheme == "synthid" else "transformers-kgw"
    key = key_of({"dialect": dialect, "tokenizer": MODEL, "device": "cpu", **settings})
    inputs = tokenizer(
        ["The history of the river trade began when", "Scientists say"],
        return_tensors="pt",
        padding=True,
    )
    torch.manual_seed(0)
    processors = [wmtrace.WatermarkProcessor(key, top_k=50)]
    output = model.generate(
        **inputs, logits_processor=processors, do_sample=True, min_new_tokens=40, max_new_tokens=40
    )
    marked = output[:, inputs.input_ids.shape[1] :]
    shuffled = marked[:, np.random.default_rng(0).permutation(40)]
    if scheme == "synthid":
        g_values = transformers.SynthIDTextWatermarkLogitsProcessor(
            device="cpu", **settings
        ).compute_g_values
        assert (
            g_values(marked).float().mean((1, 2)).min() > 0.54 > g_values(shuffled).float().mean()
        )
    else:
        detector = transformers.WatermarkDetector(
            model.config, "cpu", {"greenlist_ratio": 0.25, **settings}
        )
        scores = [detector(ids, return_dict=True).z_score for ids in (marked, shuffled)]
        assert scores[0].min() > 4
        assert scores[1].mean() < scores[0].mean() - 1


@pytest.mark.hub
def test_the_command_prints_text_that_analyze_finds(cli, keyring_file, tmp_path):
    keyring = keyring_file(
        prod=trial_table("vllm-gumbel", MODEL, 0), other=trial_table("vllm-gumbel", MODEL, 1)
    )
    arguments = ["--model", MODEL, "--keyring", keyring, "--key", "prod", "--length", 50]
    done = cli("generate", *arguments, "--plot", "growth.svg", "The history of the river trade")
    assert 'Watermark found for key "prod"' in done.stderr
    bundles = json.loads(cli("analyze", "--keyring", keyring, "--json", stdin=done.stdout).stdout)[
        "bundles"
    ]
    assert [each["verdict"]["decision"] == "scheme_evidence" for each in bundles] == [
        False,
        True,
        False,
    ]
    assert "Tokens read" in (tmp_path / "growth.svg").read_text()


@pytest.mark.hub
def test_generation_is_seeded_and_refuses_what_could_not_work():
    from wmtrace.marking.llm.models import LanguageModel

    writer, key = LanguageModel(MODEL), key_of(trial_table("markllm-kgw", MODEL, 0))
    first, again, other = (
        writer.generate(["Once"], key, length=8, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other
    with pytest.raises(wmtrace.WMTraceError, match="never be detected"):
        writer.generate(["Once"], key_of(trial_table("vllm-gumbel", "google-t5/t5-small", 0)))
    with pytest.raises(wmtrace.WMTraceError, match="holds 1024 tokens"):
        writer.generate(["Once"], key, length=2000)
