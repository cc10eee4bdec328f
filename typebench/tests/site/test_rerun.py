"""The site's commands, taken from the page and run in its folder."""

import os
import re
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest

from typebench.contracts.storage import load_results

# The real ty, until it meets a file that is named for it.
CRASHES = """
import os, sys
if os.path.exists("shop/wrong.py"):
    sys.exit("thread 'main' panicked at out_of_cheese.rs")
os.execv(TY, sys.argv)
"""


def blocks(page, kind):
    found = re.findall(rf'<pre class="{kind}"[^>]*>(.*?)</pre>', page, re.DOTALL)
    return [unescape(block) for block in found]


def shell(commands, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, **variables}
    run = ["sh", "-ec", commands]
    ran = subprocess.run(run, cwd=folder, env=environment, capture_output=True, text=True)
    return ran.stdout + ran.stderr


@pytest.fixture
def site_of(cli, small, tmp_path):
    def build(*tools):
        (small / "shop/wrong.py").write_text('count: int = "many"\n')
        counts = ("--runs", 1, "--warmup", 0, "--memory-runs", 0, "--cores", 1)
        options = [f"--tool={tool}" for tool in tools]
        cli("compare", small, *options, *counts, "--output", tmp_path / "results.json")
        cli("report", tmp_path / "results.json", "--output", tmp_path / "site")
        return (tmp_path / "site/index.html").read_text()

    return build


def test_every_command_beside_a_comparison_runs(site_of, tmp_path):
    measure_again, *by_hand = blocks(site_of("pyrefly", "ty", "zuban"), "rerun")
    assert len(by_hand) == 3
    for commands in by_hand:
        assert "shop/wrong.py:1:" in shell(commands, tmp_path / "site")
    shell(measure_again, tmp_path / "site")
    again = load_results(tmp_path / "site/again-1.json")
    assert [run.diagnostics for run in again.runs] == [1, 1, 1]


def test_the_shown_command_runs_with_the_shown_files_and_not_without(site_of, checker, small):
    page = site_of("ty")
    (command,), (settings,) = blocks(page, "command"), blocks(page, "config")
    prefix = str(checker("ty").installation.prefix)
    assert "shop/wrong.py:1:" not in shell(command, small, CHECKER=prefix)
    (name,) = re.findall(r'data-name="(.*?)"', page)
    (small / name).write_text(settings.replace("$PYTHON", sys.executable))
    assert "shop/wrong.py:1:" in shell(command, small, CHECKER=prefix)


def test_the_commands_beside_a_failure_reproduce_it(site_of, script, checker, tmp_path):
    crashing = script("crashing", f"TY = {checker('ty').program()!r}{CRASHES}")
    failures = site_of(crashing).partition('id="failures"')[2].partition("<h2")[0]
    assert blocks(failures, "config")
    assert 'href="comparison-1.json"' in failures
    for commands in (found := blocks(failures, "rerun")):
        assert "out_of_cheese" in shell(commands, tmp_path / "site")
    assert len(found) == 2


def test_stage_keeps_an_existing_folder_and_names_the_checkers(cli, data, tmp_path):
    results = data / "v1/results.json"
    assert "exists" in cli("stage", results, "--tool", "ty", "--output", tmp_path).output
    ran = cli("stage", results, "--tool", "nobody", "--output", tmp_path / "new")
    assert (ran.exit_code, "Name one --tool of" in ran.output) == (2, True)
