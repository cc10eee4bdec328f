"""A report's commands, run in an empty folder, give the report's numbers."""

import html
import json
import re
import shlex
from pathlib import Path

import pytest

from ehp_sn import build_report, compare, evaluate, reproduce, train
from ehp_sn.cli import main

pytestmark = [pytest.mark.large, pytest.mark.qualification, pytest.mark.cli]


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    monkeypatch.setattr("ehp_sn.figures.drawing.draw", lambda *given: b"")


@pytest.fixture
def run_printed(tmp_path_factory, monkeypatch, capsys):
    def run(report):
        monkeypatch.chdir(tmp_path_factory.mktemp("again"))
        (block,) = re.findall(r"Reproduce</h2>\s*<pre>(.*?)</pre>", Path(report).read_text(), re.S)
        for line in html.unescape(block).splitlines():
            capsys.readouterr()
            assert main([*shlex.split(line)[1:], "--format=json"]) == 0, line
        return json.loads(capsys.readouterr().out)

    return run


def test_a_setting_that_leaves_the_run_reused_is_printed(tmp_path, run_printed):
    request = {"preset": "smoke", "seed": 3, "workspace": tmp_path}
    plain = reproduce("arena-tem-t", **request)
    longer = reproduce("arena-tem-t", overrides=["experiment.corpora.walks.steps=30"], **request)
    assert longer["action"] == "reused"
    assert run_printed(longer["report"])["metrics"] == longer["metrics"] != plain["metrics"]


@pytest.mark.parametrize("names", [["arena-tem-t", "arena-tem"], ["arena-tem", "arena-tem-t"]])
def test_a_comparison_works_in_either_order_and_is_repeated_on_its_cases(
    tmp_path, run_printed, names
):
    result = compare(names, preset="smoke", workspace=tmp_path)
    assert run_printed(result["report"])["scores"] == result["scores"]


def test_a_report_of_steps_taken_by_hand_prints_each_step(tmp_path, run_printed):
    request = {"preset": "smoke", "workspace": tmp_path}
    first = train("mazehard-hrm", overrides=["experiment.substrates.mazes.seed=4"], **request)
    second = train("mazehard-hrm", init_from=first, seed=2, **request)
    last = second.path("checkpoints/last.safetensors")
    scored = evaluate(checkpoint=last, regime="validation", max_cases=5, workspace=tmp_path)
    report = build_report([scored], workspace=tmp_path).path("report.html")
    assert run_printed(report)["metrics"] == scored.read_json("metrics.json")["metrics"]
    assert {"ehp-sn", "ehp-research", "torch"} <= scored.provenance["packages"].keys()
