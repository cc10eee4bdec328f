import pytest

from ehp_sn import plan_training

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_it_differs_from_hrm_only_in_its_high_level(experiment, preset):
    hrm = plan_training("mazehard-hrm", preset="brief", workspace=experiment.workspace).inputs
    assert preset("brief")["model"] == hrm["model"] | {"layers_h": 0} != hrm["model"]


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {
        "training.learning_rate": 0.02,
        "model.cycles_h": 1,
        "model.cycles_l": 1,
        "model.step_limit": 2,
    }
    assert fit_one_batch(100, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(30, negated=True, **fast)["exact_accuracy"] < 0.5
