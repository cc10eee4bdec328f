"""Each check has a fresh interpreter, since a module that is already imported hides a cycle."""

import pkgutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import wmtrace
from wmtrace.examples import FOLDER

MODULES = [module.name for module in pkgutil.walk_packages(wmtrace.__path__, "wmtrace.")]


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


def imported_by(*arguments):
    done = python("-X", "importtime", "-m", "wmtrace", *arguments)
    assert done.returncode == 0, done.stderr
    return {line.rsplit("|")[-1].strip() for line in done.stderr.splitlines()}


def test_every_module_imports_alone():
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda module: python("-c", f"import {module}"), MODULES)
    assert len(MODULES) > 30
    assert [done.stderr for done in runs if done.returncode] == []


def test_every_public_name_resolves():
    assert all(callable(getattr(wmtrace, name)) for name in wmtrace.__all__)
    assert not hasattr(wmtrace, "no_such_name")


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & {"numba", "numpy", "tokenizers", "torch"}


def test_a_run_without_a_keyring_does_not_import_numba():
    assert not imported_by("analyze", FOLDER / "toy.txt") & {"numba", "torch"}


@pytest.mark.hub
def test_engine_keys_need_numba_but_not_torch():
    imported = imported_by("analyze", FOLDER / "vllm.txt", "--keyring", FOLDER / "engines.toml")
    assert "numba" in imported
    assert not imported & {"torch", "transformers"}
