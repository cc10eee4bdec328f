"""The pages on worlds and probing, and the notebook, run as written at the `smoke` size."""

import json
import shlex

import pytest
import xarray
from commands import ROOT, code_blocks

from ehp_research.worlds import parse_world
from ehp_sn import activations, evaluate, train
from ehp_sn.cli import main

pytestmark = [pytest.mark.large, pytest.mark.interface, pytest.mark.cli]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_page(page):
    for line in "".join(code_blocks(page, "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    exec("".join(code_blocks(page, "python")), names := {})
    return names


def test_a_drawn_maze_a_table_and_a_python_graph_all_train(tmp_path):
    (tmp_path / "t-maze.txt").write_text(*code_blocks("docs/worlds.md", "text"))
    assert run_page("docs/worlds.md")["run"].attributes["corpus"]["action_names"] == [
        "back",
        "next",
    ]
    assert parse_world(*code_blocks("docs/worlds.md", "csv")).names == ("ben", "anna", "cleo")


def test_lesioned_units_are_silent_in_every_export():
    names = run_page("docs/probing.md")
    for structure in (names["structure"], xarray.load_dataset("activity.nc")["structure"]):
        silent = (structure == 0).all(["case", "step"])
        assert silent.structure_unit[silent].values.tolist() == [0, 3, 8, 9, 10, 11]
    assert names["table"].index.names == ["case", "step", "structure_unit"]
    assert "position" in names["table"]


@pytest.mark.parametrize(
    ("experiment", "name", "axes", "overrides"),
    [
        ("arena-tem", "place", ("step", "place_unit"), {}),
        ("arena-tem", "structure", ("step", "structure_unit"), {}),
        (
            "mazehard-trm",
            "z_h",
            ("step", "row", "column", "unit"),
            {"experiment.model.step_limit": 10},
        ),
        (
            "mazehard-hrm",
            "z_l",
            ("step", "row", "column", "unit"),
            {"experiment.model.step_limit": 10},
        ),
    ],
)
def test_each_models_units_can_be_lesioned_and_exported(experiment, name, axes, overrides):
    run = train(experiment, preset="smoke")
    activity = activations(evaluate(checkpoint=run, lesions={name: [2]}, overrides=overrides))[name]
    assert activity.dims == ("case", *axes)
    assert activity.sizes["step"] == 10
    assert not activity[..., 2].any()
    assert activity[..., 3].any()


def test_the_notebook_runs_from_a_drawing_to_a_lesion():
    notebook = json.loads((ROOT / "docs/world-to-lesion.ipynb").read_text())
    code = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    exec("\n".join(code).replace('"laptop"', '"smoke"'), names := {})
    assert names["walks"].array("cases/passable")[0].sum() == len(names["world"].names)
    assert names["scored"].attributes["lesions"] == {"structure": sorted(names["units"])}
    assert len(set(names["accuracy"].values())) > 1
