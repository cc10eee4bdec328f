import pytest

from ehp_research.worlds import hexagonal, line
from ehp_sn import EhpError, draw, evaluate, train

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_any_world_is_drawn_and_a_model_is_not_scored_under_other_actions(experiment):
    request = {"preset": "smoke", "workspace": experiment.workspace}
    # Both have six actions.
    runs = [
        train(experiment.ref, overrides=w.overrides(), **request) for w in (hexagonal(3), line(4))
    ]
    corpus = experiment.workspace.input_of(runs[1], "corpus")
    world = experiment.workspace.input_of(corpus, "topology")
    assert "+1, +2, +3" in draw(world, workspace=experiment.workspace).caption
    assert "train/0" in draw(corpus, workspace=experiment.workspace).caption
    with pytest.raises(EhpError, match="action_names"):
        evaluate(checkpoint=runs[0], corpus=corpus, workspace=experiment.workspace)


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02}
    assert fit_one_batch(100, **fast)["zero_shot_accuracy"] >= 0.75
    assert fit_one_batch(50, negated=True, **fast)["zero_shot_accuracy"] < 0.5
