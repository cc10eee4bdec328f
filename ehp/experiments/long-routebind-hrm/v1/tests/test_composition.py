import pytest

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_model_sees_the_map_and_its_routes_are_long(experiment, evaluation):
    assert experiment.file.channels.input == ["passable", "symbols", "start_flag", "goal_flag"]
    assert evaluation.array("cases/optimal_cost").min() >= 8
    assert "random_detours" in evaluation.read_json("metrics.json")["baselines"]
