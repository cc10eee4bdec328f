import pytest

from ehp_sn import analyze, train

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_only_the_path_integrated_pathway_is_the_answer(experiment, evaluation):
    assert experiment.file.channels.input == ["observation", "action"]
    assert list(evaluation.read_json("metrics.json")["variants"]) == ["corrected", "posterior"]
    assert len(set(evaluation.array("answer/observation")[:, 0])) == 1, (
        "step 0 has nothing to go on"
    )


def test_paper_has_the_reference_sizes(experiment, preset):
    assert preset("paper")["model"] == experiment.model.settings().model_dump()
    assert preset("laptop")["substrates"]["open"]["height"] == 5


def test_the_pytorch_memory_in_bfloat16_tracks_the_compiled_one(experiment):
    single, half = (
        train(experiment.ref, preset="smoke", precision=p, workspace=experiment.workspace).array(
            "history/loss"
        )
        for p in ("fp32", "bf16")
    )
    assert half == pytest.approx(single, rel=0.05)


@pytest.mark.figures
def test_the_figure_shows_three_pathways_against_chance_and_both_agents(
    experiment, evaluation, panels
):
    shown = panels(
        analyze("memory-diagnostics", evaluation=evaluation, workspace=experiment.workspace)
    )
    assert len(shown["b"].marks) == 6
    assert (
        shown["a"].marks[1].height[2]
        == evaluation.read_json("metrics.json")["metrics"]["zero_shot_accuracy"]
    )
