import html
import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
from toys import EXPERIMENT, toy_workspace

from ehp_sn import reproduce, sweep
from ehp_sn.cli import main

pytestmark = [pytest.mark.medium, pytest.mark.interface, pytest.mark.cli]
STEPS = "experiment.training.max_steps"


@pytest.fixture(autouse=True)
def jobs_in_this_process(workspace, monkeypatch):
    def submit(pool, function, *arguments):
        result = function(*arguments)
        return SimpleNamespace(done=lambda: True, exception=lambda: None, result=lambda: result)

    monkeypatch.setattr("submitit.AutoExecutor.submit", submit)
    monkeypatch.setattr("ehp_sn.workspace.workspace.installed", lambda: workspace.registry)
    monkeypatch.setattr("ehp_sn.figures.drawing.draw", lambda *given: b"")


def test_rows_are_named_by_what_differs_and_the_printed_command_repeats_them(
    workspace, tmp_path, capsys
):
    grid = {
        STEPS: [2, 12],
        "experiment.model.dropout": [0.0],
        "experiment.training.batch_size": [2, 4],
    }
    result = sweep("toy", grid, seeds=[0, 1], workspace=workspace)
    names = [f"max_steps={steps}, batch_size={size}" for steps in (2, 12) for size in (2, 4)]
    assert list(result["rows"]) == names
    row = result["rows"][names[1]]
    alone = reproduce("toy", seed=1, overrides=row["settings"], workspace=workspace)
    assert row["intervals"]["closeness"]["values"][1] == alone["metrics"]["closeness"]
    page = html.unescape(Path(result["report"]).read_text())
    assert all(name in page or name.replace("_", " ") in page for name in names)
    words = shlex.split(re.search(r"ehp-sn (sweep [^<\n]*)", page)[1])
    capsys.readouterr()
    assert main([*words, f"--workspace={toy_workspace(tmp_path).root}", "--format=json"]) == 0
    again = json.loads(capsys.readouterr().out)["rows"]
    assert [again[name]["intervals"] for name in names] == [
        result["rows"][name]["intervals"] for name in names
    ]


@pytest.mark.parametrize(
    ("options", "exit_code"),
    [
        ([f"--grid={STEPS}=2"], 2),
        ([f"--grid={STEPS}=2,2"], 2),
        (["--grid=experiment.training.seed=1,2"], 2),
        (["--grid=request.checkpoint_seconds=1,2"], 2),
        ([f"--grid={STEPS}=2,many"], 3),
        ([f"--grid={STEPS}=2,3", f"--set={STEPS}=4"], 3),
        (["--grid=width=2,3"], 3),
    ],
)
def test_a_bad_grid_is_refused_before_any_training(workspace, options, exit_code):
    assert main(["sweep", "toy", *options, f"--workspace={workspace.root}"]) == exit_code
    assert not list(workspace.store.glob("runs/*"))


def test_an_experiments_controls_are_trained_and_reported_beside_it(tmp_path):
    control = "[controls.untrained]\nsettings.training.max_steps = 0\n"
    workspace = toy_workspace(tmp_path, EXPERIMENT + control)
    result = reproduce("toy", overrides={STEPS: 20}, workspace=workspace)
    untrained = result["control_runs"]["untrained"]
    assert workspace.open(untrained["ref"]).attributes["best_step"] == 0
    assert untrained["metrics"]["closeness"] < result["metrics"]["closeness"]
    assert "control: untrained" in Path(result["report"]).read_text()
