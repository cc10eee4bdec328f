"""No secret, and no keyring, reaches any output."""

import json
import re
import tomllib
from random import Random

import lxml.html
import pytest

import wmtrace
from wmtrace.core.secrecy import SecretMask
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.examples import FOLDER

SECRET = "7f3a9c1e5b2d48f6a0c4e8b1d5f92736"


def visible(path):
    """Tags split digits, so the page's source proves nothing."""
    return lxml.html.parse(path).getroot().body.text_content()


def everything_shown(cli, tmp_path, *arguments):
    shown = ""
    for command in (
        ["analyze", "--html", "r.html", "--token-scores"],
        ["analyze", "--json"],
        ["inspect"],
        ["inspect", "--json"],
    ):
        done = cli(*command, *arguments)
        shown += done.stdout + done.stderr
    return shown + visible(tmp_path / "r.html")


def test_keyrings_in_a_folder_are_not_documents(cli, tmp_path, prose):
    cli("keys", "new", "mine", "--dialect", "kgw-toy")
    stored = (tmp_path / "keyring.toml").read_text()
    other = f'[keys.retired]\r\ndialect = "zero-width"\r\nkey = "{SECRET}"\r\n'
    (tmp_path / "keyring.toml.bak").write_text(stored)
    (tmp_path / "old keys.txt").write_text(other, "utf-16")
    (tmp_path / "essay.txt").write_text(prose)
    shown = everything_shown(cli, tmp_path, ".", "--keyring", "keyring.toml")
    assert prose.split("\n")[0] in shown
    for private in (tomllib.loads(stored)["keys"]["mine"]["key"], SECRET, "retired"):
        assert private not in shown
    assert cli("analyze", ".").returncode == 0


@pytest.mark.parametrize("command", [["analyze"], ["clean"], ["embed", "--payload", "x"]])
def test_a_named_keyring_is_refused(cli, keyring_file, command):
    done = cli(*command, keyring_file(mine={"dialect": "kgw-toy", "key": SECRET}))
    assert (done.returncode, done.stdout) == (2, "")
    assert "is a keyring" in done.stderr


def test_a_secret_that_a_document_quotes_is_masked(cli, tmp_path, keyring_file, prose):
    keyring = keyring_file(mine={"dialect": "kgw-toy", "key": SECRET})
    marked = wmtrace.generate_toy(wmtrace.load_keyring(keyring)["mine"], 200, seed=1)
    (tmp_path / "notes.txt").write_text(f"{SECRET} {marked}\nSee {SECRET.upper()}\u200b here.")
    (tmp_path / "hidden.txt").write_text(wmtrace.embed(prose, SECRET))
    shown = everything_shown(cli, tmp_path, "notes.txt", "hidden.txt", "--keyring", keyring)
    assert "Watermark found" in shown
    assert SECRET[:8] not in shown.lower()
    assert SECRET in everything_shown(cli, tmp_path, "notes.txt", "hidden.txt"), "no key, no mask"


def test_a_keyring_pasted_into_a_message_is_masked_without_being_loaded(cli, tmp_path, prose):
    pasted = f'{prose}\n> [keys.a]\n> dialect = "vllm-gumbel"\n> key = 8812736450912\n> Thanks'
    (tmp_path / "message.txt").write_text(pasted)
    shown = everything_shown(cli, tmp_path, "message.txt")
    assert "Thanks" in shown
    assert "8812736450912" not in shown


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_has_its_secret_masked(dialect):
    kind = key_class(dialect)
    secret = kind.fresh_secret(Random(0))
    device = {"device": "cpu"} if "device" in kind.model_fields else {}
    mask = wmtrace.Keyring({"k": {"dialect": dialect, **secret, **device}}).mask
    config = json.dumps(secret, indent=2)
    assert len(mask.text(config)) == len(config)
    assert not re.search(r"[0-9a-f]{6}", mask.text(config))
    other = json.dumps(kind.fresh_secret(Random(1)))
    assert mask.text(other) == other


def test_a_short_secret_is_masked_only_where_it_is_named():
    """Masking every 77 in a text would tell the reader that the key is 77."""
    mask = wmtrace.Keyring({"k": {"dialect": "vllm-gumbel", "key": 77}}).mask
    assert mask.text('77 pages; {"key": 77}, key=778') == '77 pages; {"key": ██}, key=778'


def test_token_scores_are_in_a_report_only_if_asked_for(cli, tmp_path):
    def shaded(*options):
        cli("analyze", FOLDER / "toy.txt", "--html", "r.html", *options)
        return lxml.html.parse(tmp_path / "r.html").xpath(
            "//*[@class='h1' or @class='h2' or @class='h3']"
        )

    assert not shaded()
    assert len(shaded("--token-scores")) > 20


@pytest.mark.parametrize(("mention", "is_masked"), [("Sort the keys.", False), ("[keys.a]", True)])
def test_a_sentence_that_ends_in_keys_is_no_key_table(mention, is_masked):
    text = f"{mention}\nrows = read(dialect='excel')\nrows.sort(key=len)\n"
    assert (SecretMask().text(text) != text) == is_masked


@pytest.mark.parametrize("header", ["[keys. a]", '["keys". a]', "[keys.\na]"])
def test_a_key_table_with_a_gap_after_its_dot_is_masked(header):
    assert SECRET not in SecretMask().text(f'{header}\ndialect = "kgw-toy"\nkey = "{SECRET}"\n')
