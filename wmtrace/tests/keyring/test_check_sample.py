"""`keys check --sample`, on texts that the engines marked and keys with a setting spoilt."""

import pytest

import wmtrace

pytestmark = pytest.mark.hub


def diagnosed(text, table):
    return wmtrace.check_sample(text, wmtrace.Keyring({"prod": table}))["prod"]


@pytest.mark.parametrize(
    ("row", "spoilt"),
    [
        ("kgw-lefthash-default-0", {"device": "cuda"}),
        ("kgw-lefthash-default-0", {"vocab_size": 50304}),
        ("kgw-lefthash-default-0", {"vocab_size": 50000, "greenlist_ratio": 0.75}),
        ("synthid-ngram5-0", {"device": "cuda", "ngram_len": 3}),
        ("vllm-dual-key-1", {"context_width": 4}),
    ],
)
def test_it_names_the_fields_that_were_spoilt(row, spoilt, vectors):
    text, table = vectors[row]["text"], vectors[row]["key"]
    diagnosis = diagnosed(text, table | spoilt)
    assert not diagnosis.as_it_stands.found
    assert diagnosis.changes == {name: table[name] for name in spoilt}


def test_it_names_a_sibling_dialect_and_what_becomes_of_the_secret(vectors):
    row = vectors["markllm-ewd-4"]
    table = {"dialect": "transformers-kgw", "hashing_key": row["key"]["hash_key"]}
    diagnosis = diagnosed(
        row["text"], table | {"tokenizer": row["key"]["tokenizer"], "device": "cpu"}
    )
    assert diagnosis.changes == {"dialect": "markllm-ewd", "prefix_length": 2}
    assert diagnosis.secret_edit == "rename hashing_key to hash_key"


def test_a_right_key_needs_no_change_and_unmarked_text_gets_no_advice(vectors, prose):
    row = vectors["tgi-kgw-0"]
    right = diagnosed(row["text"], row["key"])
    assert (right.as_it_stands.found, right.changes) == (True, {})
    unmarked = diagnosed(prose[:300], vectors["synthid-ngram5-0"]["key"])
    assert (unmarked.as_it_stands.found, unmarked.changes) == (False, {})
    assert unmarked.settings_tried > 10


def test_the_command_says_what_to_change_and_shows_no_secret(cli, keyring_file, vectors):
    row = vectors["vllm-dual-key-1"]
    wrong = row["key"] | {"key": str(row["key"]["key"]), "context_width": 2}
    done = cli(
        "keys", "check", "--keyring", keyring_file(prod=wrong), "--sample", "-", stdin=row["text"]
    )
    assert done.returncode == 1
    assert "set context_width = 3" in done.stdout
    assert wrong["key"] not in done.stdout + done.stderr
    keyring = keyring_file(old=wrong, prod=wrong | {"context_width": 3})
    done = cli("keys", "check", "--keyring", keyring, "--sample", "-", stdin=row["text"])
    assert done.returncode == 0
    assert done.stdout.startswith('Key "prod" finds the mark')
