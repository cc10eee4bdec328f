import pytest

from ehp_sn import load_model, train

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_sharpness_learns_only_in_the_last_stage(experiment):
    def sharpness(refine_after):
        overrides = {"experiment.objective.refine_after": refine_after}
        run = train(
            experiment.ref, preset="smoke", overrides=overrides, workspace=experiment.workspace
        )
        last = run.path("checkpoints/last.safetensors")
        return load_model(last, workspace=experiment.workspace).model.log_sharpness.item()

    assert sharpness(1.0) == 0 != sharpness(0.5)


def test_every_regime_has_walks_of_its_own(preset):
    corpora = preset("laptop")["corpora"]
    assert len({corpus["seed"] for corpus in corpora.values()}) == len(corpora)


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02, "objective.refine_after": 0.1}
    assert fit_one_batch(100, **fast)["zero_shot_accuracy"] >= 0.75
    assert fit_one_batch(50, negated=True, **fast)["zero_shot_accuracy"] < 0.5
