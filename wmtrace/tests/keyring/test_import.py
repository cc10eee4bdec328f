"""`keys import`, on the settings that each engine's documentation shows."""

import json
import stat
import traceback

import pytest

import wmtrace
from wmtrace.core.errors import KeyringError

SECRET = "8675309123"
PLACED = {"tokenizer": "some/model", "device": "cuda"}
SGLANG = {
    "key": "0123456789abcdef",
    "key_b": "fedcba9876543210",
    "context_window": 4,
    "mixing_probability": 0.5,
    "max_probability": 1.0,
    "default_enabled": True,
    "enforce_all": False,
}
GREEN = {"gamma": 0.5, "delta": 2.0, "hash_key": 15485863, "z_threshold": 4.0}
MARKLLM = {
    "markllm-kgw": {
        "algorithm_name": "KGW",
        "prefix_length": 1,
        "f_scheme": "time",
        "window_scheme": "left",
        **GREEN,
    },
    "markllm-unigram": {"algorithm_name": "Unigram", **GREEN},
    "markllm-ewd": {"algorithm_name": "EWD", "prefix_length": 1, **GREEN},
    "markllm-sweet": {
        "algorithm_name": "SWEET",
        "prefix_length": 1,
        "entropy_threshold": 0.9,
        **GREEN,
    },
    "markllm-exp": {
        "algorithm_name": "EXP",
        "prefix_length": 4,
        "hash_key": 15485863,
        "threshold": 1e-4,
        "sequence_length": 200,
    },
    "markllm-dipmark": {
        "algorithm_name": "DIP",
        "gamma": 0.5,
        "alpha": 0.45,
        "key": 42,
        "prefix_length": 5,
        "z_threshold": 1.513,
        "ignore_history_generation": 0,
        "ignore_history_detection": 0,
    },
    "markllm-synthid": {
        "algorithm_name": "SynthID",
        "ngram_len": 5,
        "keys": [654, 400, 836, 123],
        "sampling_table_size": 65536,
        "sampling_table_seed": 0,
        "num_leaves": 2,
        "watermark_mode": "non-distortionary",
        "context_history_size": 1024,
        "detector_type": "mean",
        "threshold": 0.52,
    },
}


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """The key as a later command would load it."""
    monkeypatch.chdir(tmp_path)

    def run(source, settings=PLACED, **options):
        key = wmtrace.import_key("keys.toml", "prod", source, settings, **options)
        assert wmtrace.load_keyring("keys.toml")["prod"] == key
        return key

    return run


@pytest.mark.parametrize(
    ("settings", "dialect", "fields"),
    [
        ({"algorithm": "gumbel", "key": 42}, "vllm-gumbel", {"key": 42}),
        ({"key": 2**64 - 1, "alpha": 0.1, "key_file": None}, "vllm-gumbel", {"key": 2**64 - 1}),
        (
            {"key": 42, "deduplicate_contexts": "all", "deduplicate_contexts_max_history": None},
            "vllm-gumbel",
            {"context_width": 4},
        ),
        (
            {"algorithm": "dual_key_gumbel", "key": 42, "alpha": 0.2},
            "vllm-dual-key",
            {"alpha": 0.2},
        ),
        (SGLANG, "sglang-gumbel", {"key_b": "fedcba9876543210", "context_width": 4}),
        ({"key": "1234", "context_window": 2}, "sglang-gumbel", {"context_width": 2}),
        ({"key": "0xbeef"}, "sglang-gumbel", {"key": "0xbeef"}),
        (
            {"keys": [654, 400], "ngram_len": 5, "top_k": 1024, "context_history_size": 1024},
            "sglang-synthid",
            {"keys": (654, 400)},
        ),
        (
            {"keys": [1], "num_candidates": 8, "enforce_all": True},
            "sglang-synthid",
            {"ngram_len": 5},
        ),
        ({"key": 123456789, "allow_request_opt_out": False}, "tensorrt-llm-gumbel", {}),
        (
            {"seeding_scheme": f"ff-anchored_minhash_prf-4-True-{SECRET}", "gamma": 0.25},
            "lm-watermarking",
            {"hash_key": int(SECRET), "context_length": 3},
        ),
        *((settings, dialect, {"published": True}) for dialect, settings in MARKLLM.items()),
    ],
)
def test_documented_settings_import_and_paste(settings, dialect, fields, imported, tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps(settings, indent=2), "utf-16")
    key = imported("settings.json")
    assert key.dialect == dialect
    assert {name: getattr(key, name) for name in fields} == fields
    placed = {name: PLACED[name] for name in PLACED if name in type(key).model_fields}
    pasted = wmtrace.Keyring({"prod": {"dialect": dialect, **settings, **placed}})["prod"]
    assert pasted.secret_values() == key.secret_values()
    assert stat.S_IMODE((tmp_path / "keys.toml").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("command", "dialect", "fields"),
    [
        (
            """vllm serve a/b \\\n  --watermark-config \\\n '{"algorithm":"gumbel","key":42}'""",
            "vllm-gumbel",
            {"key": 42},
        ),
        (
            "vllm serve c/d --tokenizer=a/b --watermark 0.1 --watermark-config.key 77",
            "vllm-gumbel",
            {"key": 77},
        ),
        (
            "python -m sglang.launch_server \\\r\n --model-path a/b --enable-watermark "
            "--watermark-algorithm synthid --watermark-config synthid.json",
            "sglang-synthid",
            {"keys": (5, 6)},
        ),
        (
            "text-generation-launcher --model-id a/b --watermark-gamma 0.25",
            "tgi-kgw",
            {"gamma": 0.25},
        ),
        ("WATERMARK_DELTA=3 text-generation-launcher --model-id a/b", "tgi-kgw", {"delta": 3}),
        (
            "python -m textseal.posthoc.main --model.model_name a/b "
            "--watermark.watermark_type greenlist --watermark.delta 2.5 --watermark.ngram 2",
            "textseal-greenlist",
            {"ngram": 2},
        ),
    ],
)
def test_a_launch_command_gives_the_tokenizer_too(command, dialect, fields, imported, tmp_path):
    (tmp_path / "synthid.json").write_text('{"keys": [5, 6]}')
    key = imported(command, {"device": "cuda"})
    assert (key.dialect, key.tokenizer) == (dialect, "a/b")
    assert {name: getattr(key, name) for name in fields} == fields


def test_the_secret_of_a_key_file_is_copied(imported, tmp_path):
    """Rotating that file must not change what an old key means."""
    (tmp_path / "secret").write_text(SECRET + "\n")
    imported('{"key_file": "secret"}')
    (tmp_path / "secret").unlink()
    assert wmtrace.load_keyring("keys.toml")["prod"].key == int(SECRET)


@pytest.mark.parametrize("dialect", ["transformers-kgw", "transformers-synthid"])
def test_a_generation_config_as_transformers_saves_it(dialect, imported, tmp_path):
    transformers = pytest.importorskip("transformers")
    if dialect == "transformers-kgw":
        config = transformers.WatermarkingConfig(bias=2.5, seeding_scheme="selfhash", hashing_key=7)
    else:
        config = transformers.SynthIDTextWatermarkingConfig(keys=[654, 400, 836], ngram_len=4)
    transformers.GenerationConfig().save_pretrained(tmp_path / "plain")
    with pytest.raises(KeyringError, match="no watermarking_config"):
        imported("plain")
    transformers.GenerationConfig(watermarking_config=config).save_pretrained(tmp_path / "model")
    (tmp_path / "model" / "tokenizer.json").touch()
    key = imported("model", {"gpu": "A100"})
    assert (key.dialect, key.tokenizer) == (dialect, str(tmp_path / "model"))
    assert key.given_fields().items() >= config.to_dict().items()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (SECRET, "no such file"),
        (SECRET * 1000, "no such file"),
        (f"{{key: {SECRET}}}", "line 1 column 2"),
        (f'{{"key": "{SECRET}"}}', "--dialect sglang-gumbel"),
        (f'{{"key": {SECRET}, "algorithm": "{SECRET}"}}', "dual_key_gumbel"),
        (f'{{"key": {SECRET}, "context_widht": 4}}', "'context_width'"),
        (f'{{"algorithm_name": "SIR", "hash_key": {SECRET}}}', "SWEET"),
        (f'{{"algorithm_name": "KGW", "hash_key": {SECRET}}}', "--device"),
        (f'{{"seed": {SECRET}}}', "--dialect"),
        (f'vllm serve m --watermark-config \'{{"key": {SECRET}}}', "not closed"),
        (f"vllm serve m --watermark-config {SECRET}", "no such file"),
        (f"vllm serve m --api-key {SECRET}", "sets no watermark"),
    ],
)
def test_bad_settings_name_the_cause_and_no_secret(source, words, imported, tmp_path):
    with pytest.raises(KeyringError, match=words) as caught:
        imported(source, {"tokenizer": "some/model"})
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    assert not (tmp_path / "keys.toml").exists()


def test_the_command_takes_standard_input_or_words_and_prints_no_secret(cli, tmp_path):
    settings = f'{{"key": {SECRET}}}'
    runs = [
        cli("keys", "import", "a", "-", "--tokenizer", "some/model", stdin=settings),
        cli("keys", "import", "b", "--", "vllm", "serve", "m/n", "--watermark-config", settings),
        cli("keys", "import", "c", f"key:{SECRET}", f"context_width:{SECRET}"),
        cli("keys", "import", "a", settings, "--tokenizer", "other/model"),
    ]
    assert [done.returncode for done in runs] == [0, 0, 2, 2]
    assert "vllm-gumbel" in runs[0].stdout
    assert SECRET not in "".join(done.stdout + done.stderr for done in runs)
    keyring = wmtrace.load_keyring(tmp_path / "keyring.toml")
    assert [key.tokenizer for key in keyring.values()] == ["some/model", "m/n"]


def test_a_keyring_that_was_just_made_is_not_passed_over_in_silence(cli, prose):
    assert not cli("analyze", stdin=prose).stderr
    cli("keys", "new", "mine", "--dialect", "kgw-toy")
    assert "Add --keyring keyring.toml" in cli("analyze", stdin=prose).stderr
    assert not cli("analyze", "--keyring", "keyring.toml", stdin=prose).stderr
