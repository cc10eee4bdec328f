"""Exit 0 means that everything was tested, and exit 1 that something was found."""

import os
import shutil
import subprocess
import sys

import pytest

from wmtrace.examples import FOLDER

TOY, LICENCE = FOLDER / "toy.txt", FOLDER / "licence.txt"
READERS = [["analyze", "--check"], ["inspect", "--check"], ["clean", "--in-place"]]
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    (folder / "photo.png").write_bytes(PICTURE)
    (folder / "empty.txt").touch()
    return folder


@pytest.mark.parametrize("options", [[], ["--check"]])
def test_an_untestable_key_exits_2_after_the_other_keys(cli, keyring_file, options):
    keyring = keyring_file(
        lost={"dialect": "vllm-gumbel", "key": 5, "tokenizer": "./absent"},
        toy={"dialect": "kgw-toy"},
    )
    done = cli("analyze", TOY, "--keyring", keyring, *options)
    assert (done.returncode, "Watermark found" in done.stdout) == (2, True)
    assert 'key "lost" could not be tested' in done.stderr


@pytest.mark.parametrize("text", ["Hi", "Four words are few", "你好"])
def test_a_text_too_short_to_judge_exits_0(cli, text):
    assert cli("analyze", "--check", stdin=text).returncode == 0


@pytest.mark.parametrize("command", READERS)
def test_a_folder_passes_only_if_all_its_text_was_read(cli, inbox, command):
    assert cli(*command, inbox).returncode == 2, "nothing was read"
    shutil.copy(LICENCE, inbox)
    assert cli(*command, inbox).returncode == 0, "pictures and empty files hold no text"
    (inbox / "notes.7z").write_bytes(b"7z\xbc\xaf\x27\x1c" + bytes(20))
    done = cli(*command, inbox)
    assert (done.returncode, "notes.7z" in done.stderr) == (2, True)


def test_a_linked_folder_is_not_passed_over_in_silence(cli, inbox):
    shutil.copy(LICENCE, inbox)
    (inbox / "again").symlink_to(inbox)
    assert cli("analyze", inbox).returncode == 0
    (inbox / "elsewhere").symlink_to(FOLDER)
    done = cli("analyze", inbox)
    assert (done.returncode, "elsewhere" in done.stderr) == (2, True)


def test_a_commit_hook_passes_pictures_but_not_unread_documents(cli, inbox):
    (inbox / "essay.doc").write_bytes(bytes(9))
    assert cli("inspect", "--check", inbox / "photo.png", inbox / "empty.txt").returncode == 0
    assert cli("inspect", "--check", inbox / "essay.doc").returncode == 2


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["analyze", LICENCE, LICENCE, "--check", "--html", "r.html"], 0),
        (["analyze", LICENCE, TOY, "--check", "--json"], 1),
        (["inspect", LICENCE], 0),
        (["clean", LICENCE], 0),
    ],
)
def test_a_closed_pipe_changes_neither_the_exit_code_nor_the_report(tmp_path, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "wmtrace", *arguments]
    done = subprocess.run(command, stdout=writer, stderr=writer, cwd=tmp_path)
    os.close(writer)
    assert done.returncode == status
    assert (tmp_path / "r.html").exists() == ("--html" in arguments)
