"""Rules for every test: one size marker, seeded examples, and no writes to the repository."""
# ruff: noqa: ANN001, ANN201, ANN202

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
ROOT = Path(__file__).parent
SIZES = {"small", "medium", "large"}
COLLECTED = []


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    COLLECTED[:] = items
    for item in items:
        if len(SIZES & {marker.name for marker in item.iter_markers()}) != 1:
            raise pytest.UsageError(f"{item.nodeid} needs exactly one of {sorted(SIZES)}.")


@pytest.fixture(scope="session")
def collected():
    """Every collected test, including those that `-m` deselects."""
    return COLLECTED


def _owned_files():
    folders = (ROOT / name for name in ("data", "artifacts", "logs", "models", "config"))
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


@pytest.fixture(scope="session", autouse=True)
def repository_is_not_written():
    before = _owned_files()
    yield
    assert _owned_files() == before
