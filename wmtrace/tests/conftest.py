import json
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w
from hypothesis import settings

import wmtrace
from wmtrace.examples import FOLDER

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

DATA = Path(__file__).parent / "data"


def _rows(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


def pytest_generate_tests(metafunc):
    """`vector` runs a test on each generated text, `scored_vector` on each scored sequence."""
    files = {
        "vector": ("engine-vectors.jsonl", "engine-vectors-more.jsonl"),
        "scored_vector": ("engine-scores.jsonl",),
    }
    for argument, names in files.items():
        if argument in metafunc.fixturenames:
            rows = [row for name in names for row in _rows(name)]
            metafunc.parametrize(argument, rows, ids=[row["id"] for row in rows])


@pytest.fixture(scope="session")
def vectors():
    rows = _rows("engine-vectors.jsonl") + _rows("engine-vectors-more.jsonl")
    return {row["id"]: row for row in rows}


@pytest.fixture(scope="session")
def prose():
    """About 200 words that people wrote."""
    return (FOLDER / "licence.txt").read_text("utf-8")


@pytest.fixture(scope="session")
def keyed():
    """The bundle of one key, from text or from token ids."""

    def run(subject, table, **options):
        analyze = wmtrace.analyze if isinstance(subject, str) else wmtrace.analyze_tokens
        bundles = analyze(subject, keyring=wmtrace.Keyring({"key": table}), **options)
        return next(bundle for bundle in bundles if bundle.detector.get("key_id") == "key")

    return run


@pytest.fixture
def keyring_file(tmp_path):
    def write(**tables):
        path = tmp_path / "keys.toml"
        path.write_text(tomli_w.dumps({"keys": tables}), "utf-8")
        return path

    return write


@pytest.fixture
def cli(tmp_path):
    """The real command, in a process of its own, in the test's folder."""

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "wmtrace", *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", cwd=tmp_path, timeout=300
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def tags():
    """Text in tag characters, the simplest of payloads."""
    return lambda text: "".join(chr(0xE0000 + ord(character)) for character in text)
