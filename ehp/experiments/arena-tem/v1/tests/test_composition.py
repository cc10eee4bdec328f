import pytest
import torch
from dense_memory import DenseMemory
from safetensors.torch import load_file

from ehp_sn import Records, analyze, plan_training, train
from ehp_sn.binding import Step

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


def test_paper_walks_in_the_authors_arenas(experiment):
    few = {"experiment.corpora.main.steps": 2, "experiment.corpora.main.train": 200}
    request = {"overrides": few, "workspace": experiment.workspace}
    plan = plan_training(experiment.ref, preset="paper", build_corpus=True, **request)
    corpus = Records(experiment.workspace.open(plan.related["corpus"]))
    for split in ("train", "test"):
        assert set(corpus.load(split)["passable"].sum((1, 2))) == {64, 81, 100, 121}


def test_the_pytorch_memory_in_bfloat16_tracks_the_compiled_one(experiment):
    single, half = (
        train(experiment.ref, preset="smoke", precision=p, workspace=experiment.workspace).array(
            "history/loss"
        )
        for p in ("fp32", "bf16")
    )
    assert half == pytest.approx(single, rel=0.05)


def walk_gradients(experiment, run, scale, dense):
    """The trained model's own loss over whole walks, from memories `scale` times its own."""
    settings = experiment.complete(run.read_json("config.json")["experiment"])
    corpus = Records(experiment.workspace.open(run.provenance["related"]["corpus"]))
    bound = experiment.module("binding").Bound(
        settings.model, settings.objective, corpus.attributes
    )
    bound.load_state_dict(load_file(run.path("checkpoints/last.safetensors")))
    if dense:
        bound.model._memory = lambda start, modules, p, like: DenseMemory(
            start, modules, settings.model.recall_iterations, p.rate, p.retention
        )
    walks = corpus.load("test", ("observation", "action", "is_revisit"))
    cases = {name: torch.tensor(a[:4]).long() for name, a in walks.items()}
    empty = torch.zeros(4, *[bound.model.place_module.shape[1]] * 2)
    state = bound.model.initial_state(4) | {"inference": empty, "generative": empty}
    step, loss = Step(0, 1.0, torch.zeros(4, 4)), 0
    for time in [*range(0, bound.steps, bound.rollout)] * 2:
        made = bound(cases, state | {"time": torch.full((4,), time)}, step)
        loss = loss + bound.loss(made.outputs, cases, step).mean()
        state = {name: value.detach() for name, value in made.state.items()}
        state |= {name: (scale * state[name]).clamp(-1, 1) for name in ("inference", "generative")}
    loss.backward()
    gradient = torch.cat([parameter.grad.flatten() for parameter in bound.parameters()])
    return loss, gradient, made.state["generative"].abs().max()


# Each factor takes that model's memories past the clip. At 100, laptop's gradients overflow in
# the dense form too.
@pytest.mark.parametrize(
    ("preset_name", "updates", "factor"),
    [("smoke", 80, 100), pytest.param("laptop", 3000, 15, marks=pytest.mark.slow)],
)
def test_a_trained_model_matches_the_dense_equations_with_and_without_the_clip(
    experiment, preset_name, updates, factor
):
    longer = {"experiment.training.max_steps": updates}
    run = train(
        experiment.ref,
        preset=preset_name,
        overrides=longer,
        reuse=True,
        workspace=experiment.workspace,
    )
    losses = []
    for scale in (1, factor):
        loss, gradient, largest = walk_gradients(experiment, run, scale, dense=False)
        dense_loss, dense_gradient, _ = walk_gradients(experiment, run, scale, dense=True)
        assert (largest == 1) == (scale > 1)
        torch.testing.assert_close(loss, dense_loss, rtol=1e-4, atol=0)
        assert (gradient - dense_gradient).norm() < 1e-3 * dense_gradient.norm()
        losses.append(loss)
    assert not torch.isclose(*losses, rtol=1e-3), "the loss must depend on the memory"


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


def test_it_fits_one_batch_and_does_not_with_its_loss_negated(fit_one_batch):
    fast = {"training.learning_rate": 0.02, "model.structure_sizes": [30, 30], "model.rollout": 10}
    assert fit_one_batch(100, **fast)["zero_shot_accuracy"] >= 0.75
    assert fit_one_batch(20, negated=True, **fast)["zero_shot_accuracy"] < 0.5
