import pytest

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02}
    assert fit_one_batch(150, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(30, negated=True, **fast)["exact_accuracy"] < 0.5
