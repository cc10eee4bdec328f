import hashlib
import json
import os
import stat
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wmtrace
from wmtrace.core.errors import KeyringError
from wmtrace.core.secrecy import SecretMask
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.keyring.identity import key_identity

SECRET = "8675309123"
VLLM = f'[keys.prod]\ndialect = "vllm-gumbel"\nkey = {SECRET}\n'
KGW = f'[keys.prod]\ndialect = "transformers-kgw"\nhashing_key = {SECRET}\n'
LM = '[keys.prod]\ndialect = "lm-watermarking"\ndevice = "cpu"\nseeding_scheme = '


@pytest.fixture
def path(tmp_path):
    return tmp_path / "keys.toml"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (KGW, ["prod", "device", "cuda"]),
        (KGW + f'device = "{SECRET}"', ["prod", "device", "cuda"]),
        (KGW + 'device = "cpu"\ngreenlist_ratio = 1.5', ["prod", "greenlist_ratio", "less than 1"]),
        (KGW + f'gpu = "{SECRET}"', ["'gpu'", "A100", "multi_processor_count"]),
        (KGW + "gpu = 0", ["'gpu'", "thread count"]),
        (KGW + 'device = "cpu"\ngpu = "T4"', ["'gpu'", "cuda"]),
        (KGW + 'device = "cpu"\nbias = 1\ngamma = 0.5', ["'gamma'", "unknown"]),
        (VLLM + f'key_file = "{SECRET}"', ["'key_file'", "both"]),
        (VLLM.replace("key =", "key_file ="), ["'key_file'", "no such file"]),
        (LM + f'"ff-made_up_prf-4-True-{SECRET}"', ["'seeding_scheme'", "minhash_prf"]),
        (LM + f'"ff-minhash_prf-4-True-{SECRET}x"', ["'seeding_scheme'", "ff-PRF"]),
        (LM + f'"ff-minhash_prf-4-True-{SECRET}"\nhash_key = 5', ["different secrets"]),
        (
            LM.replace("lm-watermarking", "transformers-kgw") + '"simple_1"',
            ["would suit the dialect lm-watermarking"],
        ),
        (VLLM + f"context_widht = {SECRET}", ["prod", "context_widht", "'context_width'?"]),
        (VLLM.replace(SECRET, f'"{SECRET}x"'), ["prod", "'key'", "integer"]),
        (VLLM.replace(SECRET, f"{SECRET}.0"), ["prod", "'key'", "whole number"]),
        (VLLM.replace(SECRET, SECRET * 3), ["prod", "'key'", "less than"]),
        (VLLM.replace(SECRET, f"{SECRET} x"), ["TOML", "line 3"]),
        (VLLM.replace("vllm-gumbel", SECRET), ["prod", "dialect", "vllm-gumbel"]),
        (VLLM.replace("vllm", "sglang"), ["prod", "'key'", "hexadecimal"]),
        (
            f'[keys.prod]\ndialect = "deepmind-synthid"\nngram_len = 5\nkeys = ["{SECRET}x"]',
            ["'keys'"],
        ),
        (f"[keys.prod]\nkey = {SECRET}", ["prod", "dialect", "missing"]),
        (f"[keys]\nkey = {SECRET}", ["[keys.production]"]),
        (f"key = {SECRET}", ["[keys.production]"]),
        (VLLM + VLLM, ["TOML", "once"]),
        ("version = 2\n" + VLLM, ["Upgrade"]),
        ("", ["no keys", "keys new"]),
    ],
)
def test_a_mistake_names_key_field_and_remedy_but_no_secret(text, words, path):
    path.write_text(text)
    with pytest.raises(KeyringError) as caught:
        wmtrace.load_keyring(path)
    assert [word for word in words if word not in str(caught.value)] == []
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_secrets_stay_out_of_reprs_and_results(path):
    path.write_text(VLLM)
    keyring = wmtrace.load_keyring(path)
    assert keyring["prod"].key == int(SECRET)
    bundles = wmtrace.analyze_tokens(range(50), keyring=keyring)
    assert SECRET not in f"{keyring} {keyring['prod']} {dict(keyring)} {bundles}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_keyring_saved_elsewhere_reads_the_same(encoding, line_end, path):
    text = "# Clé de production\n" + VLLM.replace(SECRET, f'"{2**64 - 1}"').replace("vllm", "vLLM")
    path.write_text(text, encoding, newline=line_end)
    assert wmtrace.load_keyring(path)["prod"].key == 2**64 - 1


def test_a_relative_tokenizer_starts_from_the_keyrings_folder(path):
    (path.parent / "model").mkdir()
    path.write_text(VLLM + 'tokenizer = "model"')
    assert wmtrace.load_keyring(path)["prod"].tokenizer == str(path.parent / "model")


def test_a_key_file_starts_from_the_keyrings_folder_and_is_masked(path):
    (path.parent / "secret").write_text(f"{SECRET}\r\n")
    path.write_text(VLLM.replace(f"key = {SECRET}", 'key_file = "secret"'))
    keyring = wmtrace.load_keyring(path)
    assert keyring["prod"].key == int(SECRET)
    assert SECRET not in keyring.mask.text(f"It is {SECRET}.")


def test_the_secret_in_a_seeding_scheme_is_the_key_and_is_masked(path):
    text = LM + f'"ff-anchored_minhash_prf-4-True-{SECRET}"'
    path.write_text(text.replace("lm-watermarking", "lm-watermarking-selfhash"))
    keyring = wmtrace.load_keyring(path)
    assert (keyring["prod"].hash_key, keyring["prod"].published) == (int(SECRET), False)
    assert SECRET not in keyring.mask.text(f"It is {SECRET}.")
    assert SECRET not in SecretMask().text(f"My keyring:\n{text}")


def test_a_new_key_keeps_a_secret_given_in_any_form(path):
    scheme = f"ff-minhash_prf-4-False-{SECRET}"
    settings = {"tokenizer": "some/model", "gpu": "tesla t4", "seeding_scheme": scheme}
    wmtrace.new_key(path, "prod", "lm-watermarking", settings)
    key = wmtrace.load_keyring(path)["prod"]
    assert (key.hash_key, key.device, key.gpu) == (int(SECRET), "cuda", "T4")


def test_version_1_keys_keep_the_identity_that_stored_scans_hold():
    """The digest is of release 0.2.0's `model_dump` of each key."""
    keyring = wmtrace.load_keyring(Path(__file__).parents[1] / "data" / "keyring-v1.toml")
    dumped = json.dumps([key_identity(key) for key in keyring.values()]).encode()
    assert hashlib.sha256(dumped).hexdigest().startswith("139f266461178d122b987992dfbb86b3")
    on_cuda = keyring["markllm-kgw"].replace(device="cuda")
    assert key_identity(on_cuda) != key_identity(on_cuda.replace(gpu="T4"))


def test_version_1_opens_whole():
    keyring = wmtrace.load_keyring(Path(__file__).parents[1] / "data" / "keyring-v1.toml")
    assert len({key.dialect for key in keyring.values()}) == 13
    assert not any(key.published for key in keyring.values())


@pytest.mark.parametrize("dialect", DIALECTS)
def test_new_keys_are_random_private_and_usable(dialect, path):
    wanted = {"tokenizer": "some/model", "device": "cpu"}
    settings = {name: wanted[name] for name in wanted if name in key_class(dialect).model_fields}
    for key_id in ("first", "second one"):
        wmtrace.new_key(path, key_id, dialect, settings)
    first, second = wmtrace.load_keyring(path).values()
    assert first != second
    assert not first.published
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_adding_keeps_comments_and_never_overwrites(path):
    path.write_text("# ours\n" + VLLM)
    wmtrace.new_key(path, "toy", "kgw-toy")
    before = path.read_text()
    assert before.startswith("# ours\n" + VLLM)
    with pytest.raises(KeyringError, match="never overwritten"):
        wmtrace.new_key(path, "prod", "kgw-toy")
    assert path.read_text() == before


def test_writers_at_the_same_time_lose_no_key(path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: wmtrace.new_key(path, f"key{n}", "kgw-toy"), range(16)))
    assert len(wmtrace.load_keyring(path)) == 16


def test_a_full_disk_leaves_the_keyring_as_it_was(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path.write_text(VLLM)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(KeyringError, match="No space"):
        wmtrace.new_key(path, "toy", "kgw-toy")
    assert path.read_text() == VLLM
    assert {each.name for each in path.parent.iterdir()} <= {"keys.toml", ".keys.toml.lock"}


def test_an_incomplete_key_is_not_written(path):
    with pytest.raises(KeyringError, match="device"):
        wmtrace.new_key(path, "prod", "transformers-kgw", {"tokenizer": "some/model"})
    assert not path.exists()
