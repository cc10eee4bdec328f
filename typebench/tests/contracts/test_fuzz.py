"""Seeded damage to everything that typebench parses. The answer is a result or a clear error."""

import ast
import json
import random
import re
import sysconfig
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

from typebench.adapters import ADAPTERS
from typebench.adapters.base import Installation
from typebench.contracts.errors import TypebenchError
from typebench.contracts.outcome import RawRun
from typebench.contracts.storage import load_results
from typebench.engine.proof.planting import plant_edit, plant_everywhere
from typebench.site import build_site
from typebench.suite.plans import load_plan

VALUES = [None, 0, -1, 1, 1e-300, 1e300, 10**400, "", "x", True, [], [1, 1], [2, 1], {}]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def damaged(text, generator):
    pieces = re.findall(r"\w+|\W", text) or [""]
    for _ in range(generator.randint(1, 3)):
        pieces[generator.randrange(len(pieces))] = generator.choice([*pieces, "", "0", "9" * 5000])
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(4))
def test_an_edited_results_file_is_reported_or_refused(data, tmp_path, seed):
    generator, reported = random.Random(seed), 0
    for _ in range(100):
        stored = json.loads((data / "v1/results.json").read_text())
        holder, key = generator.choice(places(stored))
        holder[key] = generator.choice(VALUES)
        (tmp_path / "r.json").write_text(json.dumps(stored))
        with suppress(TypebenchError):
            results = load_results(tmp_path / "r.json")
            reported += build_site(
                [results, load_results(data / "v1/results.json")], tmp_path
            ).exists()
    assert 0 < reported < 100


def test_a_damaged_suite_file_is_read_or_refused(data, tmp_path):
    generator, read = random.Random(0), 0
    for _ in range(500):
        (tmp_path / "s.toml").write_text(damaged((data / "v1/suite.toml").read_text(), generator))
        with suppress(TypebenchError):
            read += bool(load_plan(tmp_path / "s.toml").projects)
    assert 0 < read < 500


@pytest.mark.parametrize("name", ADAPTERS)
def test_garbled_output_is_classified_and_a_cut_one_is_never_clean(data, name):
    generator, adapter = random.Random(0), ADAPTERS[name](Installation(name, "1"))
    run = json.loads((data / "outputs" / name / "diagnostics.json").read_text())
    for _ in range(300):
        stdout, stderr = (damaged(run[stream], generator) for stream in ("stdout", "stderr"))
        if not adapter.classify(RawRun(1, None, False, False, stdout, stderr)).failed:
            assert all(type(found.line) is int for found in adapter.diagnostics(stdout))
    for cut in range(len(run["stdout"])):
        raw = RawRun(run["exit_code"], None, False, False, run["stdout"][:cut], run["stderr"])
        assert adapter.classify(raw) != "clean"


def test_planting_keeps_real_modules_valid():
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-s]*/*.py"))
    files = {path.name: path.read_bytes() for path in random.Random(0).sample(library, 40)}
    openings = [
        b"",
        b"'a'; x = 1",
        b"('a'\n'b')\nfrom __future__ import annotations",
        b"\x0c\nx = 1",
    ]
    openings += [b"from __future__ import annotations; x = 1", b"@a\ndef f(): ...", b"# x\\\r'a'\r"]
    files |= {f"odd{number}.py": source for number, source in enumerate(openings)}
    planted, plants = plant_everywhere(files)
    with warnings.catch_warnings(action="ignore"):
        for name, source in files.items():
            for changed in (planted[name], plant_edit(name, source, 1)[0]):
                compile(changed, name, "exec", dont_inherit=True)
                assert len(ast.parse(changed).body) > len(ast.parse(source).body)
    assert all(
        plant.mark.encode() in planted[plant.path].splitlines()[plant.line - 1] for plant in plants
    )
