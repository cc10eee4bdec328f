"""`inspect`, `clean` and `embed`, as people run them."""

import json

import pytest
from rich.console import Console

import wmtrace
from wmtrace.present.findings import findings_report, findings_sentence


def test_inspect_shows_the_place_and_hostile_text_stays_text(cli, tmp_path, tags):
    (tmp_path / "a.md").write_text(f"one\ntwo{tags(chr(27) + '[2J[red]x[/]:smile:')} three")
    done = cli("inspect", "a.md")
    assert done.returncode == 0
    assert "\x1b" not in done.stdout
    assert done.stdout.count("\\x1b[2J[red]x[/]:smile:") == 2
    assert "line 2, column 4" in done.stdout
    assert "two⟨20 hidden⟩ three" in done.stdout
    assert "do not show who wrote" in done.stdout


def test_every_vector_has_a_report_with_nothing_unprintable(row):
    bundle = wmtrace.inspect(row["text"])
    console = Console(width=100, color_system=None)
    with console.capture() as captured:
        console.print(*findings_report(row["text"], bundle))
    assert captured.get().replace("\n", "").isprintable()
    assert ("line 1" in captured.get()) == bundle.found
    assert findings_sentence(bundle).startswith("No hidden") != bundle.found


def test_check_works_as_a_commit_hook(cli, tmp_path, tags):
    files = {"a.py": b"x = 1\n", "__init__.py": b"", "a.png": b"\x89PNG\0"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert cli("inspect", "--check", *files).returncode == 0
    (tmp_path / "b.py").write_text(f"x = 1  # {tags('hidden')}\n")
    done = cli("inspect", "--check", "--json", ".")
    assert (done.returncode, done.stderr.count("skipped")) == (1, 2)
    assert [json.loads(line)["source"] for line in done.stdout.splitlines()] == ["./a.py", "./b.py"]
    assert cli("inspect", "--check", "a.py", "missing.py").returncode == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_clean_keeps_every_other_byte(encoding, cli, tmp_path, tags):
    def saved(hidden):
        text = f"caf\xe9 a\u200db{hidden}\r\nend \n\r"
        return ("\ufeff" * encoding.endswith("be") + text).encode(encoding)

    file = tmp_path / "a.txt"
    file.write_bytes(saved(tags("copy 9")))
    file.chmod(0o750)
    done = cli("clean", "a.txt", "-o", "b.txt")
    assert (tmp_path / "b.txt").read_bytes() == saved("")
    assert file.read_bytes() == saved(tags("copy 9"))
    assert '"copy 9"' in done.stderr
    assert "--anomalies" in done.stderr
    assert cli("clean", "--in-place", ".").returncode == 0
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (saved(""), 0o750)


def test_clean_refuses_what_it_cannot_do_safely(cli, tmp_path, data):
    marked = (data / "libreoffice.pdf").read_bytes()
    (tmp_path / "a.pdf").write_bytes(marked)
    for arguments, cause in (
        (["a.pdf", "-o", "./a.pdf"], "is an input"),
        (["a.pdf", "--in-place"], "not rewritten"),
        (["a.pdf", "--in-place", "--visible"], "would replace"),
    ):
        done = cli("clean", *arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr
    assert (tmp_path / "a.pdf").read_bytes() == marked
    assert (
        cli("clean", "--visible", "a.pdf").stdout == "The board approved the budget.\nTotal due\n"
    )


def test_embed_then_trace_a_leak(cli, tmp_path, prose):
    (tmp_path / "memo.txt").write_text(f"\u201c{prose}\u201d caf\xe9", "cp1252")
    cli("keys", "new", "leaks", "--dialect", "zero-width")
    keyring = ["--keyring", "keyring.toml"]
    done = cli("embed", "memo.txt", "--payload", "copy-017", *keyring)
    assert "UTF-8" in done.stderr
    assert '"leaks": "copy-017"' in cli("inspect", *keyring, stdin=done.stdout[200:900]).stdout


def test_capacity(cli):
    command, text = ["embed", "--scheme", "zero-width"], "The board approved the budget.\n"
    assert cli(*command, "--capacity", stdin=text).stdout == "Capacity: 64 bytes\n"
    done = cli(*command, "--payload", "x" * 65, stdin=text)
    assert (done.returncode, done.stdout) == (2, "")
    assert "capacity is 64 bytes" in done.stderr
