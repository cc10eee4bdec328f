import pytest

from ehp_sn import plan_training

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_model_sees_the_maze_and_has_the_mazes_of_its_rivals(experiment, preset):
    assert experiment.file.channels.input == ["maze"]
    assert experiment.file.channels.objective == ["solution", "mask"]
    rival = plan_training("mazehard-hrm", preset="brief", workspace=experiment.workspace)
    for kind, name in (("substrates", "mazes"), ("corpora", "main")):
        assert preset("brief")[kind][name] == rival.settings["experiment"][kind][name]


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02}
    assert fit_one_batch(150, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(30, negated=True, **fast)["exact_accuracy"] < 0.5
