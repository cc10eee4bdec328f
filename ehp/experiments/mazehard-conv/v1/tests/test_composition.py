import pytest

from ehp_sn import evaluate

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_same_weights_think_longer_on_larger_mazes(experiment, evaluation):
    run = evaluation.provenance["related"]["run"]
    large = evaluate(checkpoint=run, regime="large", workspace=experiment.workspace)
    assert large.array("answer/solution").shape[1] > evaluation.array("answer/solution").shape[1]
    assert large.attributes["model"]["step_limit"] > evaluation.attributes["model"]["step_limit"]


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02}
    assert fit_one_batch(100, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(30, negated=True, **fast)["exact_accuracy"] < 0.5
