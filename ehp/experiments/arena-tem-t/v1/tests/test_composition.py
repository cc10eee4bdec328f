import numpy as np
import pytest

from ehp_sn import evaluate, reproduce, train

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_model_gets_only_symbols_and_moves(experiment):
    assert experiment.file.channels.input == ["observation", "action"]


def test_the_blind_pathway_is_scored_beside_both_agents_and_chance(evaluation):
    results = evaluation.read_json("metrics.json")
    assert list(results["baselines"]) == ["node_agent", "undo_agent", "edge_agent", "chance"]
    assert list(results["variants"]) == ["corrected"]
    assert len(set(evaluation.array("answer/observation")[:, 0])) == 1, (
        "step 0 has nothing to go on"
    )


def test_the_walls_regime_has_walls_and_the_test_regime_has_none(experiment, evaluation):
    run = evaluation.provenance["related"]["run"]
    walls = evaluate(checkpoint=run, regime="walls", workspace=experiment.workspace)
    assert evaluation.array("cases/passable").all()
    assert not walls.array("cases/passable").all((1, 2)).any()


def test_laptop_tests_on_ten_by_ten_with_both_mechanisms_on(preset):
    laptop = preset("laptop")
    assert (laptop["substrates"]["open"]["height"], laptop["corpora"]["long"]["steps"]) == (10, 500)
    for model in (laptop["model"], preset("paper")["model"]):
        assert model["landmark_correction"]
        assert model["duplicate_similarity"] < 1


def test_walled_arenas_do_not_reuse_the_training_symbols(experiment, preset):
    seeds = {
        preset("laptop")["substrates"][experiment.file.corpora[name]["field"]]["seed"]
        for name in ("main", "walls")
    }
    assert len(seeds) == 2


def test_a_changed_regime_is_evaluated_anew_on_the_reused_run(experiment, evaluation, monkeypatch):
    monkeypatch.setattr("ehp_sn.figures.drawing.draw", lambda *given: b"")
    longer = ["experiment.corpora.long.steps=40"]
    result = reproduce(
        experiment.ref, preset="smoke", overrides=longer, workspace=experiment.workspace
    )
    metrics = result["regimes"]["long"]["metrics"]
    assert (result["action"], metrics["revisit_steps"] + metrics["first_visit_steps"]) == (
        "reused",
        4 * 40,
    )


def test_it_trains_in_bfloat16(experiment):
    run = train(experiment.ref, preset="smoke", precision="bf16", workspace=experiment.workspace)
    assert np.isfinite(run.array("history/loss")).all()


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02}
    assert fit_one_batch(80, **fast)["zero_shot_accuracy"] >= 0.75
    assert fit_one_batch(20, negated=True, **fast)["zero_shot_accuracy"] < 0.5
