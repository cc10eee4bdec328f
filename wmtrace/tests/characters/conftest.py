import json
from pathlib import Path

import pytest

import wmtrace

DATA = Path(__file__).parent.parent / "data"


def pytest_generate_tests(metafunc):
    """`row` runs a test on each vector, `sample` on each stored output of a JavaScript tool."""
    for argument, name in (("row", "character-vectors"), ("sample", "character-samples")):
        if argument in metafunc.fixturenames:
            rows = list(map(json.loads, (DATA / f"{name}.jsonl").read_text("ascii").splitlines()))
            metafunc.parametrize(argument, rows, ids=[r.get("id") or r["tool"] for r in rows])


@pytest.fixture(scope="session")
def found():
    """The kind and payload of each finding of one class."""

    def run(text, category="payload", **options):
        findings = wmtrace.inspect(text, **options).result["findings"]
        return [(each["kind"], each["payload"]) for each in findings if each["class"] == category]

    return run
