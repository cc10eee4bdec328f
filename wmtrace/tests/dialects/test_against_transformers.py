"""Seeded random configurations, scored by the installed transformers."""

import random

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]
MODELS = ["distilbert/distilgpt2", "google-t5/t5-small", "FacebookAI/roberta-base"]


def placed(device):
    """The fields that say where the engine ran."""
    if device == "cpu":
        return {"device": "cpu"}
    gpu = torch.cuda.get_device_properties(0)
    return {"gpu": gpu.multi_processor_count * gpu.max_threads_per_multi_processor}


def repetitive_tokens(draw, vocabulary, count):
    common = [draw.randrange(vocabulary) for _ in range(6)]
    return [draw.choice([draw.randrange(vocabulary), *common]) for _ in range(count)]


def kgw_score(config, device, settings, ids):
    detector = transformers.WatermarkDetector(config, device, settings)
    output = detector(torch.tensor([ids], device=device), return_dict=True)
    return {"tokens_scored": output.num_tokens_scored[0], "total": output.num_green_tokens[0]}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(24))
def test_green_lists(seed, device, keyed, tmp_path):
    draw = random.Random(seed)
    vocabulary = draw.choice([97, 1000, 32000, 128256])
    settings = {
        "greenlist_ratio": draw.uniform(0.05, 0.95),
        "hashing_key": draw.getrandbits(draw.choice([8, 31, 48, 63])) * draw.choice([1, 1, -1]),
        "seeding_scheme": draw.choice(["lefthash", "selfhash"]),
        "context_width": draw.randint(1, 6),
    }
    ids = repetitive_tokens(draw, vocabulary, 90)
    config = transformers.GPT2Config(
        vocab_size=vocabulary, bos_token_id=ids[seed % 2], eos_token_id=0
    )
    config.save_pretrained(tmp_path)
    table = {"dialect": "transformers-kgw", **placed(device), "tokenizer": str(tmp_path)}
    assert keyed(ids, table | settings).result["engine"] == kgw_score(config, device, settings, ids)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(16))
def test_synthid(seed, device, keyed, tmp_path):
    draw = random.Random(seed)
    settings = {
        "keys": [draw.randrange(-(2**62), 2**62) for _ in range(draw.randint(1, 30))],
        "ngram_len": draw.randint(2, 6),
        "sampling_table_size": draw.choice([64, 1000, 65536, 100_003]),
        "sampling_table_seed": draw.getrandbits(40),
        "context_history_size": draw.choice([1, 7, 1024]),
    }
    ids = repetitive_tokens(draw, 50000, 300)
    ids[draw.randrange(150, 300)] = 50001
    end = 50001 + seed % 2
    transformers.GPT2Config(eos_token_id=end).save_pretrained(tmp_path)
    processor = transformers.SynthIDTextWatermarkLogitsProcessor(device=device, **settings)
    batch = torch.tensor([ids], device=device)
    kept = processor.compute_context_repetition_mask(batch)
    kept = kept * processor.compute_eos_token_mask(batch, end)[:, settings["ngram_len"] - 1 :]
    total = (processor.compute_g_values(batch) * kept[..., None]).sum()
    table = {"dialect": "transformers-synthid", **placed(device), "tokenizer": str(tmp_path)}
    expected = {"tokens_scored": kept.sum().item(), "total": total.item()}
    assert keyed(ids, table | settings).result["engine"] == expected


@pytest.mark.hub
@pytest.mark.parametrize("model", MODELS)
def test_tokenizer_and_vocabulary_default_to_the_models(model, prose, keyed):
    config = transformers.AutoConfig.from_pretrained(model)
    text = prose[:400] + " Ça coûte 5 €\n\n  \U0001f642"
    ids = transformers.AutoTokenizer.from_pretrained(model)(
        text, add_special_tokens=False
    ).input_ids
    bundle = keyed(text, {"dialect": "transformers-kgw", "device": "cpu", "tokenizer": model})
    assert bundle.result["engine"] == kgw_score(config, "cpu", {"greenlist_ratio": 0.25}, ids)
