import pytest

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_it_is_scored_on_new_symbols_and_on_edges_never_crossed(evaluation):
    assert len(evaluation.attributes["corpus"]["action_names"]) == 10
    results = evaluation.read_json("metrics.json")
    assert results["metrics"]["novel_edge_steps"] > 0
    assert results["baselines"]["undo_agent"]["novel_edge_accuracy"] == pytest.approx(1 / 45)


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02}
    assert fit_one_batch(100, **fast)["zero_shot_accuracy"] >= 0.75
    assert fit_one_batch(50, negated=True, **fast)["zero_shot_accuracy"] < 0.5
