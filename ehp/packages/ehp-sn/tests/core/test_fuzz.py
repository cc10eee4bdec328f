"""Seeded damage to what the framework parses. The answer is a result or an `EhpError`."""

import json
import random
import re
from contextlib import suppress

import pytest
from toys import EXPERIMENT, toy_workspace

from ehp_sn import EhpError, build_substrate, inspect, plan_training

pytestmark = [pytest.mark.medium, pytest.mark.contract]
WORDS = ["", "1", "[]", "{}", "[1]", '"x"', "1979-05-27", "inf", "9" * 20, "model_config", "_a"]


def damaged(text, generator):
    pieces = re.findall(r'"[^"]*"|[\w.]+|\W', text)
    pieces[generator.randrange(len(pieces))] = generator.choice([generator.choice(pieces), *WORDS])
    return "".join(pieces)


def test_a_damaged_experiment_file_is_planned_or_refused(tmp_path):
    generator, planned = random.Random(0), 0
    whole = (
        EXPERIMENT + "[settings.objective]\nweight = 1\n[presets.small]\nmodel = { dropout = 0.2 }"
    )
    for _ in range(600):
        workspace = toy_workspace(tmp_path, damaged(whole, generator))
        with suppress(EhpError):
            planned += bool(plan_training("toy", preset="small", workspace=workspace).identity)
    assert 0 < planned < 600


@pytest.mark.parametrize("word", WORDS)
def test_any_value_for_any_field_is_planned_or_refused(workspace, word):
    for field in plan_training("toy", workspace=workspace).origins:
        with suppress(EhpError):
            assert plan_training("toy", overrides=[f"{field}={word}"], workspace=workspace).identity


def test_a_damaged_manifest_never_opens_as_something_else(workspace):
    artifact, generator = build_substrate("digits", workspace=workspace), random.Random(0)
    path, shown = artifact.location / "manifest.json", inspect(artifact, workspace=workspace)
    whole = json.dumps(json.loads(path.read_text()))
    path.chmod(0o644)
    for _ in range(500):
        path.write_text(damaged(whole, generator))
        with suppress(EhpError):
            workspace.open(artifact.ref).verify()
            assert inspect(artifact.ref, workspace=workspace)["attributes"] == shown["attributes"]


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"schema_version": 2}'])
def test_a_damaged_plan_of_an_unfinished_run_is_refused(workspace, refused, content):
    (folder := workspace.store / "runs/.toy-1.unfinished").mkdir(parents=True)
    (folder / "plan.json").write_text(content)
    with refused("invalid_artifact", "plan.json"):
        plan_training(resume="artifact:runs/toy-1", workspace=workspace)
