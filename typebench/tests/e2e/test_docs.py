"""The manual's examples, run on a small project with fewer rounds."""

import doctest
import re
import runpy
import shlex
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

import typebench
from typebench.adapters import ADAPTERS
from typebench.corpus.catalog import CORPUS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", ["compare.md", "ab.md", "suite.md", "diagnostics.md", "profile.md", "loop.md"]
)
def test_documented_commands_run(page, cli, small, monkeypatch):
    monkeypatch.chdir(small)
    monkeypatch.setattr("typebench.suite.runner.calibrate", lambda: [0.1])
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.run([*git, *command], check=True)
    for suite in blocks(page, "toml"):
        Path("suite.toml").write_text(
            suite.replace("runs = 5", "runs = 1\nwarmup = 0\nmemory_runs = 0")
        )
    commands = "".join(blocks(page, "sh")).replace("--budget 60", "--budget 0.01").splitlines()
    assert commands
    for command in commands:
        result = cli(*shlex.split(command)[1:])
        assert result.exit_code == 0, result.output


def test_documented_python_runs(small, monkeypatch, capsys):
    monkeypatch.chdir(small)
    exec(blocks("api.md", "python")[0], {})
    assert "ty 1.5.0 clean" in capsys.readouterr().out
    assert (small / "site/index.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_documented_versions_are_the_recorded_ones():
    text = (ROOT / "docs/compare.md").read_text()
    assert all(f"{name} {tool.recorded_version}" in text for name, tool in ADAPTERS.items())
    assert all(f"| {name} | {tool.oldest_version} |" in text for name, tool in ADAPTERS.items())
    for name, project in CORPUS.items():
        assert f"| `{name}` | {project.release.partition('==')[2]} |" in text


def test_the_published_summary_is_that_of_the_stored_results():
    published = (ROOT / "docs/results.md").read_text()
    assert "is fastest" in published
    assert runpy.run_path(ROOT / "benchmarks/publish.py")["page"]() == published


def test_every_documented_name_is_in_its_module_and_in_the_package():
    rows = re.findall(
        r"^\| (`[a-z].*?) \| (.*) \|$", (ROOT / "docs/api.md").read_text(), re.MULTILINE
    )
    documented = set()
    for modules, cell in rows:
        homes = [import_module(f"typebench.{name}") for name in re.findall(r"`([\w.]+)`", modules)]
        for name in re.findall(r"`(\w+)", cell):
            assert any(getattr(home, name, None) is getattr(typebench, name) for home in homes)
            documented.add(name)
    assert documented == set(typebench.__all__)


def test_examples_in_docstrings_run():
    modules = {import_module(getattr(typebench, name).__module__) for name in typebench.__all__}
    outcomes = [doctest.testmod(module) for module in modules]
    assert sum(outcome.attempted for outcome in outcomes)
    assert not any(outcome.failed for outcome in outcomes)
