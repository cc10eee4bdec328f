"""No command destroys a file, and rewriting one changes nothing but its text."""

import os
import shutil
import subprocess
import sys

import pytest

import wmtrace
from wmtrace.examples import FOLDER

TOY = FOLDER / "toy.txt"
STEAL = ["attack", "steal", "--docs", "2", "--length", "30", "--plot"]
KEYRING = '[keys.mine]\ndialect = "zero-width"\nkey = "0123456789abcdef"\n'


@pytest.fixture
def marked(tmp_path, prose):
    def write(name):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(wmtrace.embed(prose, "copy 1"), "utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("arguments", "content", "cause"),
    [
        (["analyze", TOY, "--html", "a.txt"], "An essay.", "is not a WMTrace report"),
        (["analyze", TOY, "--html", "a.html"], "<!doctype html><p>Mine", "is not a WMTrace report"),
        ([*STEAL, "a.pdf"], "%PDF-1.4 My thesis", "is not a WMTrace plot"),
        (["embed", TOY, "--payload", "x", "-o", "keyring.toml"], KEYRING, "is a keyring"),
        (["embed", "--scheme", "kgw-toy", "-o", "old.bak"], KEYRING, "is a keyring"),
        (["clean", TOY, "-o", "keyring.toml"], KEYRING, "is a keyring"),
        (["clean", "a.txt", "-o", "./a.txt"], "An essay.", "is an input"),
    ],
)
def test_an_output_never_replaces_what_it_should_not(cli, tmp_path, arguments, content, cause):
    (target := tmp_path / arguments[-1]).write_text(content)
    done = cli(*arguments)
    assert (done.returncode, done.stdout, target.read_text()) == (2, "", content)
    assert cause in done.stderr


def test_redirected_standard_input_is_an_input(marked):
    path = marked("a.txt")
    before = path.read_bytes()
    with path.open() as stream:
        command = [sys.executable, "-m", "wmtrace", "clean", "-o", path]
        assert subprocess.run(command, stdin=stream, capture_output=True).returncode == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_plot_replaces_a_plot(cli, name):
    assert [cli(*STEAL, name).returncode for _ in range(2)] == [0, 0]


def test_a_report_replaces_a_report_unless_that_is_named_as_an_input(cli, tmp_path):
    shutil.copy(TOY, tmp_path)
    (tmp_path / "r.html").touch()
    first, second = (cli("analyze", ".", "--html", "r.html") for _ in range(2))
    assert (first.returncode, second.returncode, first.stdout) == (0, 0, second.stdout)
    assert "is an input" in cli("analyze", "r.html", "--html", "r.html").stderr


def test_cleaning_in_place_keeps_the_owner_the_mode_and_extended_attributes(cli, marked, prose):
    path = marked("a.txt")
    owner = (1234, 5678) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    path.chmod(0o640)
    try:
        os.setxattr(path, "user.origin", b"mail")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    assert cli("clean", "--in-place", path).returncode == 0
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)
    assert (os.getxattr(path, "user.origin"), path.read_text("utf-8")) == (b"mail", prose)


def test_cleaning_in_place_cleans_every_name_of_a_file(cli, tmp_path, marked, prose):
    os.link(marked("a.txt"), tmp_path / "b.txt")
    assert cli("clean", "--in-place", "a.txt").returncode == 0
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == {
        "a.txt": prose,
        "b.txt": prose,
    }


def test_cleaning_a_folder_stays_inside_it(cli, tmp_path, marked, prose):
    outside, inside = marked("other/a.txt"), marked("inbox/" + "n" * 251 + ".txt")
    (tmp_path / "inbox/link.txt").symlink_to(outside)
    done = cli("clean", "--in-place", "inbox")
    assert (done.returncode, "link.txt" in done.stderr) == (2, True)
    assert (inside.read_text("utf-8") == prose, outside.read_text("utf-8") == prose) == (
        True,
        False,
    )
    assert cli("clean", "--in-place", "inbox/link.txt").returncode == 0
    assert outside.read_text("utf-8") == prose
    assert (tmp_path / "inbox/link.txt").is_symlink()
