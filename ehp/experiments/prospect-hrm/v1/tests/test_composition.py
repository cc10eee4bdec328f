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
            "routebind-hrm/v1", preset=name, workspace=experiment.workspace
        ).settings["experiment"]
        assert preset(name)["substrates"] == other["substrates"]
        assert preset(name)["corpora"]["main"].items() >= other["corpora"]["main"].items()


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.01, "model.width": 32, "model.inner_width": 32}
    fast |= {"model.cycles_h": 1, "model.cycles_l": 1, "model.step_limit": 2}
    assert fit_one_batch(200, **fast)["optimal_route_rate"] >= 0.75
    assert fit_one_batch(100, negated=True, **fast)["optimal_route_rate"] < 0.5
