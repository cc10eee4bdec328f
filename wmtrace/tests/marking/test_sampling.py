"""The mark comes after the user's sampling settings, wherever they were given."""

import pytest

import wmtrace
from wmtrace.keyring.creating import trial_table

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"
WARPERS = {
    "temperature": transformers.TemperatureLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
}


def key_of(dialect, tokenizer=None, **settings):
    return wmtrace.Keyring({"key": trial_table(dialect, tokenizer, 0) | settings})["key"]


@pytest.fixture
def tiny():
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=300, n_embd=16, n_layer=1, n_head=1, initializer_range=0.5, eos_token_id=None
    )
    return transformers.GPT2LMHeadModel(config).eval()


def generate(model, processor, prompt=None, steps=6, **options):
    torch.manual_seed(0)
    return model.generate(
        torch.tensor([[5, 6, 7, 8], [9, 8, 7, 6]]) if prompt is None else prompt,
        logits_processor=[processor],
        do_sample=True,
        max_new_tokens=steps,
        pad_token_id=0,
        return_dict_in_generate=True,
        output_scores=True,
        output_logits=True,
        **options,
    )


def is_marked_after(output, key, **sampling):
    """Whether each step drew from the distribution that sampling, then the mark, gives."""
    start = output.sequences.shape[1] - len(output.scores)
    for step, (logits, scores) in enumerate(zip(output.logits, output.scores, strict=True)):
        ids = output.sequences[:, : start + step]
        for name, value in sampling.items():
            logits = WARPERS[name](value)(ids, logits)
        expected = wmtrace.WatermarkProcessor(key)(ids, logits)
        if not torch.allclose(scores.softmax(-1), expected.softmax(-1), atol=1e-5):
            return False
    return True


@pytest.mark.parametrize("dialect", ["vllm-gumbel", "deepmind-synthid", "transformers-kgw"])
@pytest.mark.parametrize("where", ["generate", "config", "processor"])
def test_sampling_goes_first_wherever_it_is_given(dialect, where, tiny):
    key = key_of(dialect, vocab_size=300)
    sampling = {"temperature": 0.4, "top_k": 20, "top_p": 0.9}
    tiny.generation_config.update(do_sample=True, **(sampling if where == "config" else {}))
    processor = wmtrace.WatermarkProcessor(key, **(sampling if where == "processor" else {}))
    for _ in range(2):  # A processor serves any number of calls.
        output = generate(tiny, processor, **(sampling if where == "generate" else {}))
        assert is_marked_after(output, key, **sampling)
    assert not is_marked_after(output, key, top_k=50)


def test_the_processors_settings_replace_generates_and_keep_their_order(tiny):
    key = key_of("deepmind-synthid")
    processor = wmtrace.WatermarkProcessor(key, temperature=1.5, top_k=0)
    options = {"temperature": 0.5, "top_k": 3, "top_p": 0.8, "min_p": 0.05}
    output = generate(tiny, processor, renormalize_logits=True, **options)
    assert is_marked_after(output, key, temperature=1.5, top_p=0.8, min_p=0.05)


def test_the_callers_list_is_left_as_it_was_and_its_other_processors_are_obeyed(tiny):
    def ban_most(ids, scores):
        return scores.masked_fill(torch.arange(300) >= 10, -torch.inf)

    processors = transformers.LogitsProcessorList(
        [wmtrace.WatermarkProcessor(key_of("vllm-gumbel")), ban_most]
    )
    before = list(processors)
    output = tiny.generate(
        torch.tensor([[5, 6, 7, 8]]), logits_processor=processors, do_sample=True, max_new_tokens=8
    )
    assert output.max() < 10
    assert processors == before


@pytest.mark.hub
def test_an_instruct_model_keeps_its_temperature_and_carries_the_mark():
    from wmtrace.marking.llm.models import LanguageModel

    writer, key = LanguageModel(INSTRUCT), key_of("vllm-gumbel", INSTRUCT)
    question = "Write a short story about a lighthouse."
    prompt = writer.tokenizer.apply_chat_template(
        [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt"
    ).input_ids
    writer.model.generation_config.update(do_sample=True, temperature=0.7, top_p=0.95)
    output = generate(writer.model, wmtrace.WatermarkProcessor(key), prompt, steps=70)
    assert is_marked_after(output, key, temperature=0.7, top_k=50, top_p=0.95)
    assert not is_marked_after(output, key)

    ids = output.sequences[0, prompt.shape[1] :]
    keys = {"ours": trial_table("vllm-gumbel", INSTRUCT, 0)}
    keys["other"] = trial_table("vllm-gumbel", INSTRUCT, 1)
    bundles = wmtrace.analyze(writer.tokenizer.decode(ids), keyring=wmtrace.Keyring(keys))
    assert [bundle.found for bundle in bundles] == [False, True, False]
    assert writer.generate([question], key, length=10) == [writer.tokenizer.decode(ids[:10])]
