import pytest

from ehp_sn import plan_training

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_model_gets_a_memory_and_no_map(experiment):
    inputs = set(experiment.file.channels.input)
    assert "memory_observation" in inputs
    assert not inputs & {"passable", "symbols", "goal_flag"}


def test_both_controls_are_scored_and_change_the_prediction(evaluation):
    results = evaluation.read_json("metrics.json")
    rows = (
        results["metrics"],
        results["controls"]["zeroed_memory"],
        results["controls"]["wrong_memory"],
    )
    assert len({row["trajectory_balanced_error"] for row in rows}) == 3


def test_every_preset_poses_the_queries_of_routebind(experiment, preset):
    for name in ("smoke", "laptop", "paper"):
        other = plan_training(
            "routebind-hrm", preset=name, workspace=experiment.workspace
        ).settings["experiment"]
        assert preset(name)["substrates"] == other["substrates"]
        assert preset(name)["corpora"]["main"].items() >= other["corpora"]["main"].items()
