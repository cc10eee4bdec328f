import subprocess
import sys
import zipfile

import pytest

from typebench.contracts.models import RunResult
from typebench.contracts.storage import load_results

QUICK = ("--runs", 2, "--warmup", 0, "--memory-runs", 1)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def test_cli_run_stub_writes_one_run_result(cli, tmp_path):
    out = tmp_path / "results.json"
    options = ("--project", "demo", "--thread-mode", "all-cores", "--output", out)
    result = cli("run", "--tool", "stub", *options, *QUICK)
    assert result.exit_code == 0, result.output
    parsed = RunResult.model_validate_json(out.read_text())
    assert (parsed.tool, parsed.project, parsed.result_class) == ("stub", "demo", "clean")
    assert "unfinished" not in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --tool nope --project demo --output r.json", "Unknown tool"),
        ("run --tool stub --project demo --output absent/r.json", "writable"),
        ("compare nowhere", "neither a folder nor a corpus project"),
        ("compare click --runs 0", "runs"),
        ("compare click --cores 9999 --output r.json", "Cannot pin"),
        ("compare click --output .", "writable"),
        ("compare click --scenario lsp-edit --timer hyperfine --output r.json", "language server"),
        ("ab click --baseline git:a --candidate git:b", "--tool"),
        ("ab click --baseline main --candidate git: --tool ty", "git repository"),
        ("ab click --baseline ty --candidate ty --scenario warm", "does not offer"),
        ("suite absent.toml", "absent.toml"),
        ("suite s.toml --shard 0/2", "not a shard"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments.split())
    assert result.exit_code == 2, result.output
    assert message in result.output
    assert not list(tmp_path.iterdir())


def test_compare_ranks_real_checkers_and_leaves_the_project_alone(cli, small, tmp_path):
    before = snapshot(small)
    out = tmp_path / "r.json"
    result = cli("compare", small, "--tool", "zuban", "--tool", "TY", "--output", out, *QUICK)
    assert result.exit_code == 0, result.output
    assert "Sources: shop (files: 3, lines: 5)" in result.output
    assert result.stdout.index("ty 1.5.0") < result.stdout.index("zuban 0.11.1")
    for run in load_results(out).runs:
        assert (run.result_class, len(run.samples), run.proof.reported) == ("clean", 2, 12)
        assert run.ratio.interval
        assert run.tool_packages == [run.spec]
    assert snapshot(small) == before


def test_compare_shows_a_failure_as_text_and_keeps_going(cli, small, script, tmp_path):
    source = "import sys\nif '--version' in sys.argv: sys.exit(print('ty 9.9'))\n"
    broken = script("broken", source + r"print('\x1b[2J[red]ouch'); sys.exit(101)")
    options = (small, "--output", tmp_path / "r.json", *QUICK, "--tool", broken)
    result = cli("compare", *options, "--tool", "ty")
    assert result.exit_code == 0, result.output
    assert "ty 9.9: failed{crash} in its first, untimed run" in result.output
    assert r"\x1b[2J[red]ouch" in result.output
    assert cli("compare", *options).exit_code == 1


def test_a_wheel_is_installed_and_a_bad_one_is_recorded(cli, small, checker, tmp_path):
    good, bad = tmp_path / "ty-7.0-py3-none-any.whl", tmp_path / "ty-8.0-py3-none-any.whl"
    files = {
        "ty-7.0.data/scripts/ty": f'#!/bin/sh\nexec "{checker("ty").program()}" "$@"\n',
        "ty-7.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: ty\nVersion: 7.0\n",
        "ty-7.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files["ty-7.0.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    with zipfile.ZipFile(good, "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    bad.write_text("not a wheel")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TYPEBENCH_CACHE", str(tmp_path / "cache"))
        cli(
            "compare", small, "--tool", good, "--tool", bad, "--output", tmp_path / "r.json", *QUICK
        )
    runs = load_results(tmp_path / "r.json").runs
    assert [(run.label, run.result_class, run.failure_phase) for run in runs] == [
        ("ty 7.0", "clean", None),
        ("ty 8.0", "failed{env}", "install"),
    ]


def test_doctor_names_the_memory_method(cli):
    result = cli("doctor")
    assert result.exit_code == 0, result.output
    assert "sampled-" in result.output or "cgroup-v2-peak" in result.output


def test_help_imports_nothing_heavy():
    source = "import sys, typebench.cli; print({'pydantic', 'scipy', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "set()\n"


@pytest.mark.parametrize("command", ["compare {}", "run --project {}"])
def test_only_a_success_replaces_an_earlier_result(cli, small, script, tmp_path, command):
    broken = script("broken", "import sys\nprint('ty 9')\nsys.exit(101 * (len(sys.argv) > 2))")
    out, beside = tmp_path / "r.json", tmp_path / "r.unfinished.json"
    words = (*command.format(small).split(), *QUICK, "--output", out, "--tool")
    cli(*words, "stub")
    good = out.read_text()
    failed = cli(*words, broken)
    assert (failed.exit_code, out.read_text()) == (1, good)
    assert str(beside) in failed.output
    assert "failed{crash}" in beside.read_text()
    assert cli(*words, "stub").exit_code == 0
    assert out.read_text() != good


def test_results_never_replace_another_kind_of_file(cli, small):
    source = small / "shop/cart.py"
    before = source.read_text()
    result = cli("compare", small, "--tool", "stub", "--output", source)
    assert (result.exit_code, source.read_text()) == (2, before)
