import ast
import functools
import re
import subprocess
import sys

import pytest
from commands import ROOT

from ehp_sn import Workspace, resolve_experiment

pytestmark = [pytest.mark.medium, pytest.mark.architecture]
EXPERIMENTS = sorted(
    path.parent.parent.name for path in ROOT.glob("experiments/*/v1/experiment.toml")
)


@functools.cache
def nodes(path):
    return list(ast.walk(ast.parse(path.read_text())))


def imports(path):
    found = {
        alias.name for node in nodes(path) if isinstance(node, ast.Import) for alias in node.names
    }
    froms = [node for node in nodes(path) if isinstance(node, ast.ImportFrom)]
    return found | {f"{node.module}.{alias.name}" for node in froms for alias in node.names}


def offenders(pattern, forbidden):
    files = list(ROOT.glob(pattern))
    assert files, f"{pattern} matches nothing"
    return {
        (path.name, name) for path in files for name in imports(path) if re.match(forbidden, name)
    }


@pytest.mark.parametrize(
    ("pattern", "forbidden"),
    [
        ("packages/ehp-sn/**/*.py", r"(ehp_research|experiments|worlds|commands)\b"),
        ("packages/ehp-research/**/*.py", r"(experiments|toys|commands)\b"),
        ("experiments/**/*.py", r"(experiments|toys|worlds)\b"),
        ("tests/**/*.py", r"ehp_\w+(\.\w+)*\._|ehp_sn\.(engine|store)|(toys|worlds)\b"),
        (
            "packages/*/src/*/figures/*.py",
            r"torch|ehp_research\.(models|analyses|kernels)|ehp_sn\.engine",
        ),
        ("experiments/*/*/figures.py", r"torch|ehp_research\.(models|analyses|kernels)"),
        ("packages/*/src/*/analyses/*.py", r"torch|ehp_research\.models"),
        ("packages/*/src/**/*.py", r"pickle|torch\.load"),
    ],
)
def test_a_layer_imports_nothing_that_it_must_not_know(pattern, forbidden):
    assert not offenders(pattern, forbidden)


def test_the_import_check_sees_a_real_import():
    assert offenders("packages/ehp-research/src/**/*.py", r"ehp_sn\b")


def test_figures_have_no_artifact_kind_or_digest_of_their_own():
    files = list(ROOT.glob("packages/*/src/**/*.py"))
    classes = {
        node.name for path in files for node in nodes(path) if isinstance(node, ast.ClassDef)
    }
    assert "FigureSpec" in classes
    assert not [name for name in classes if re.fullmatch("Figure(Artifact|Store|Manifest)", name)]
    assert not offenders("packages/*/src/*/figures/*.py", r"hashlib|ehp_sn\.store\.commit\.commit")


def test_experiment_figures_are_not_registered(tmp_path):
    local = [
        spec.ref
        for name in EXPERIMENTS
        if (experiment := resolve_experiment(name, workspace=tmp_path))
        .folder.joinpath("figures.py")
        .exists()
        for spec in experiment.module("figures").FIGURES
    ]
    assert local
    assert not set(local) & Workspace(tmp_path).registry.definitions.keys()


def test_only_experiment_and_root_tests_name_an_experiment():
    for path in ROOT.glob("packages/*/tests/**/*.py"):
        strings = [
            n.value for n in nodes(path) if isinstance(n, ast.Constant) and isinstance(n.value, str)
        ]
        assert not [text for text in strings if any(name in text for name in EXPERIMENTS)], path
    assert all(list(ROOT.glob(f"experiments/{name}/v1/tests/test_*.py")) for name in EXPERIMENTS)


def test_every_test_has_one_size_that_suits_what_it_does(collected):
    for item in collected:
        (size,) = {marker.name for marker in item.iter_markers()} & {"small", "medium", "large"}
        if size == "small":
            assert not any(re.match("subprocess|commands", name) for name in imports(item.path)), (
                item
            )
        if size == "large":
            assert item.path.is_relative_to(ROOT / "tests"), item
        if item.get_closest_marker("composition"):
            assert item.path.is_relative_to(ROOT / "experiments"), item


def test_help_and_plans_import_neither_torch_nor_matplotlib_nor_numba(tmp_path):
    script = f"""
import sys
from ehp_sn.cli import main
lines = ["--help", "data plan maze-nd", "train list"]
lines += [*("train validate " + e for e in {EXPERIMENTS})]
assert not any(main(line.split()) for line in lines)
sys.exit(sorted({{"torch", "matplotlib", "numba", "scipy"}} & sys.modules.keys()) or 0)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.iterdir())
