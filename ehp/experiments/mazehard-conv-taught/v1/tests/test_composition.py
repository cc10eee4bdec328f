import pytest
import torch

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_only_the_loss_reads_the_distances(experiment):
    assert experiment.file.channels.input == ["maze"]
    assert "distance" in experiment.file.channels.objective


def test_the_taught_moves_lead_along_the_target_route(experiment, evaluation):
    distance = torch.tensor(evaluation.array("cases/distance").astype(int))
    moves = experiment.module("binding").first_moves(distance).numpy()
    for move, solution in zip(moves, evaluation.array("cases/solution"), strict=True):
        row, column = divmod(int((solution == 3).argmax()), len(solution))
        walked = []
        while move[row, column] < 4:
            down, across = ((-1, 0), (0, 1), (1, 0), (0, -1))[move[row, column]]
            row, column = row + down, column + across
            walked.append(solution[row, column])
        assert walked == [5] * (solution == 5).sum() + [4]
        assert (move[solution == 1] == 4).all()


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.01, "model.step_limit": 4, "model.iterations": 4}
    assert fit_one_batch(250, **fast)["exact_accuracy"] >= 0.75
    assert fit_one_batch(30, negated=True, **fast)["exact_accuracy"] < 0.5
