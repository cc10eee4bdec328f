import numpy as np
import pytest

from ehp_sn import plan_training

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_score_is_taken_at_the_learned_halt(evaluation):
    steps, traces = evaluation.array("statistics/halt_step"), evaluation.array("traces/solution")
    assert np.array_equal(
        evaluation.array("answer/solution"), traces[np.arange(len(steps)), steps - 1]
    )
    results = evaluation.read_json("metrics.json")
    assert results["metrics"]["mean_halt_step"] == steps.mean()
    assert list(results["variants"]) == ["full_depth"]


@pytest.mark.parametrize("name", ["smoke", "laptop", "paper"])
def test_it_shares_its_corpus_and_core_with_the_supervised_experiment(experiment, name):
    own, other = (
        plan_training(ref, preset=name, workspace=experiment.workspace)
        for ref in (experiment.ref, "mazehard-hrm")
    )
    assert own.related == other.related
    # Learned halting gets more steps to choose from on a laptop. No weight depends on the limit.
    limit = {"step_limit": 10} if name == "laptop" else {}
    assert own.inputs["model"] == other.inputs["model"] | limit


@pytest.mark.figures
def test_the_figure_shows_both_action_values_and_the_state_value(evaluation, panels):
    labels = [mark.label for mark in panels(evaluation)["a"].marks]
    assert labels == ["Q(halt)", "Q(continue)", "state value", "halts here"]


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.01, "model.width": 32, "model.inner_width": 32}
    fast |= {"model.cycles_h": 1, "model.cycles_l": 1, "model.step_limit": 2}
    assert fit_one_batch(200, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(100, negated=True, **fast)["exact_accuracy"] < 0.5
