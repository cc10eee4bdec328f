import numpy as np
import pytest

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_model_sees_the_maze_and_is_scored_at_full_depth(experiment, evaluation):
    assert experiment.file.channels.input == ["maze"]
    assert np.array_equal(
        evaluation.array("answer/solution"), evaluation.array("traces/solution")[:, -1]
    )
    assert "copy_input" in evaluation.read_json("metrics.json")["baselines"]


def test_paper_is_the_published_model_and_laptop_names_its_variant(experiment, preset):
    assert preset("paper")["model"] == experiment.model.settings().model_dump()
    assert preset("laptop")["model"]["variant"] == "convolution"
    assert preset("laptop")["corpora"]["main"]["min_path_length"] == 14


@pytest.mark.figures
def test_the_figure_shows_steps_the_target_and_halting(evaluation, panels):
    shown = panels(evaluation)
    assert [shown[key].title for key in "ade"] == ["Step 1", "Step 4", "Target"]
    assert len(shown["e"].marks[1].x) == evaluation.array("cases/optimal_cost").max() - 1
    assert len(shown["z"].marks[0].y) == 4


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.01, "model.width": 32, "model.inner_width": 32}
    fast |= {"model.cycles_h": 1, "model.cycles_l": 1, "model.step_limit": 2}
    assert fit_one_batch(200, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(100, negated=True, **fast)["exact_accuracy"] < 0.5
