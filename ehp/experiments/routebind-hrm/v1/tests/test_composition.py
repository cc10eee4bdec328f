import pytest

from ehp_sn import EhpError, evaluate
from ehp_sn.stages.data import experiment_corpus

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_model_sees_the_map_and_answers_with_bounded_fields(experiment, evaluation):
    assert experiment.file.channels.input == ["passable", "symbols", "start_flag", "goal_flag"]
    field = evaluation.array("answer/waypoint")
    assert 0 < field.min() < field.max() < 1
    assert "ignore_law" in evaluation.read_json("metrics.json")["baselines"]


def test_every_preset_has_one_law_node_for_each_symbol(preset):
    for substrates in (preset(name)["substrates"] for name in ("smoke", "laptop", "paper")):
        assert substrates["graphs"]["node_count"] == substrates["symbols"]["symbols"] >= 8


def test_a_corpus_with_another_law_is_refused(experiment, evaluation, preset):
    settings = preset("smoke")
    settings["corpora"]["main"]["law_seed"] = 1
    other, run = (
        experiment_corpus(experiment, "main", settings, build=True),
        evaluation.provenance["related"]["run"],
    )
    with pytest.raises(EhpError, match="differ in their law"):
        evaluate(checkpoint=run, corpus=other, workspace=experiment.workspace)


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.01, "model.width": 32, "model.inner_width": 32}
    fast |= {"model.cycles_h": 1, "model.cycles_l": 1, "model.step_limit": 2}
    assert fit_one_batch(200, **fast)["optimal_route_rate"] >= 0.75
    assert fit_one_batch(100, negated=True, **fast)["optimal_route_rate"] < 0.5
