import pytest

from ehp_sn import plan_training

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_it_differs_from_the_joined_model_only_in_its_memory(experiment, preset):
    joined = plan_training("prospect-tem-t-hrm", workspace=experiment.workspace)
    settings = joined.settings["experiment"]
    for name, own in preset("laptop").items():
        assert settings[name].items() >= own.items()
    assert not set(experiment.file.channels.input) & {"passable", "symbols", "goal_flag"}
