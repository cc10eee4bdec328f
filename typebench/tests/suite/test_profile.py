"""Costs come from a model or from a real checker's output, so that load cannot change them."""

import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from typebench.contracts.reports import ProfileResult
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.taxonomy import ResultClass
from typebench.engine.trials.ablation import dependencies_of
from typebench.engine.trials.base import Observation
from typebench.engine.trials.command import CommandTrial
from typebench.present.profile import report
from typebench.suite import profile as profiling
from typebench.suite.profile import ProfileSettings, profile


@pytest.fixture
def profile_of_200(tmp_path, write_tree, monkeypatch):
    """Each file costs 2 ms and each slow one 0.3 s, after 0.1 s of start-up, with 3% noise."""

    def run(slow, **settings):
        generator = random.Random(0)

        def modelled(adapter, conditions, project):
            costs = [0.3 * code.count(b"slow") + 0.002 for code in project.files.values()]
            return (0.1 + sum(costs)) * (1 + abs(generator.gauss(0, 0.03)))

        monkeypatch.setattr(profiling, "cpu_seconds", modelled)
        files = {f"big/m{n:03}.py": "slow = 1\n" if n in slow else "x = 1\n" for n in range(200)}
        project = ProjectSpec(name="big", path=str(write_tree(tmp_path / "project", files)))
        return profile(project, "ty", settings=ProfileSettings(**settings))

    return run


@pytest.mark.parametrize("slow", [[137], [0, 199], []])
def test_just_the_slow_files_are_named_among_200(profile_of_200, slow):
    result = profile_of_200(slow)
    assert sorted(cost.name for cost in result.files) == [f"big/m{n:03}.py" for n in slow]
    assert [cost.cpu_s for cost in result.files] == pytest.approx([0.3] * len(slow), rel=0.15)
    assert sum(part.cpu_s for part in result.parts) == pytest.approx(result.total.cpu_s)
    assert not result.gaps


def test_a_spent_budget_is_not_reported_as_nothing_found(profile_of_200):
    result = profile_of_200([137], budget=1e-9)
    assert (result.files, len(result.gaps)) == ([], 1)
    assert "Raise --budget" in result.gaps[0]
    assert "The search was not finished" in report(result)[-1].words


def test_a_real_checker_stops_seeing_what_is_taken_away(
    checker, publish, cli, small, tmp_path, monkeypatch
):
    publish("Heavy", files={"heavy/__init__.py": "TABLE: str = ''\n", "heavy/py.typed": ""})
    publish("light")
    manifest = '[project]\nname = "shop"\nversion = "0"\ndependencies = ["heavy", "light"]\n'
    (small / "pyproject.toml").write_text(manifest)
    uses = "".join(f"use_{number}: int = heavy.TABLE\n" for number in range(10))
    (small / "shop/uses.py").write_text(f"import heavy\n{uses}")
    time = CommandTrial.time

    def a_second_a_diagnostic(trial, timer):
        seen = time(trial, timer)
        return replace(seen, cpu_s=1 + seen.diagnostics)

    monkeypatch.setattr(CommandTrial, "time", a_second_a_diagnostic)
    ran = cli("profile", small, "--tool", "ty", "--runs", 2, "--output", tmp_path / "out.json")
    assert ran.exit_code == 0, ran.output
    result = ProfileResult.model_validate_json((tmp_path / "out.json").read_text())
    # Without the package there is one diagnostic in place of ten: its import is unresolved.
    assert [part.cpu_s for part in result.parts] == [1, 9, 1]
    assert ran.stdout.splitlines()[-1] == (
        "The costliest package is Heavy, at 82% of the run. "
        "The costliest file is shop/uses.py, at 91% of the run."
    )


def test_a_checker_that_crashes_gives_no_figures(cli, small, monkeypatch):
    crash = Observation(ResultClass.FAILED_CRASH, detail="out of cheese")
    monkeypatch.setattr(CommandTrial, "time", lambda trial, timer: crash)
    ran = cli("profile", small, "--tool", "ty")
    assert (ran.exit_code, "out of cheese" in ran.stdout) == (1, True)
    assert "Start-up" not in ran.stdout


def test_distributions_that_share_a_namespace_are_hidden_apart(tmp_path, write_tree):
    files = {}
    for name, package in (("slow", "ns/slow"), ("tiny", "ns/tiny"), ("plain", "plain")):
        record = f"{package}/__init__.py,,\n{package}/deep/part.py,,\n"
        files |= {f"{package}/__init__.py": "", f"{package}/deep/part.py": ""}
        files |= {f"{name}-1.dist-info/METADATA": f"Name: {name}\n"}
        files |= {f"{name}-1.dist-info/RECORD": record}
    interpreter = SimpleNamespace(site_packages=[write_tree(tmp_path, files)])
    found = dependencies_of(SimpleNamespace(interpreter=interpreter, libraries={}))
    assert found["slow"].installed == {tmp_path / "ns/slow"}
    assert found["plain"].installed == {tmp_path / "plain"}
