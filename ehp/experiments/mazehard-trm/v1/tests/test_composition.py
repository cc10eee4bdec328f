import pytest

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_paper_is_the_published_model_with_averaged_weights(experiment, preset):
    assert preset("paper")["model"] == experiment.model.settings().model_dump()
    assert preset("paper")["training"]["average_decay"] == 0.999


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {
        "training.learning_rate": 0.02,
        "model.cycles_h": 1,
        "model.cycles_l": 1,
        "model.step_limit": 2,
    }
    assert fit_one_batch(100, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(30, negated=True, **fast)["exact_accuracy"] < 0.5
