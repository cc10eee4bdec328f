import pytest
import torch
from safetensors.torch import load_file

from ehp_research.adapters.routes import UNKNOWN, summed_moves
from ehp_research.models.remembering.model import MapMemory
from ehp_research.models.tem_t.settings import TemTSettings
from ehp_research.tasks.prospect import MEMORY
from ehp_sn import EhpError, plan_training, train

pytestmark = [pytest.mark.medium, pytest.mark.composition]


def test_the_memory_is_the_trained_tem_t_and_training_leaves_it_alone(experiment, evaluation):
    workspace = experiment.workspace
    source = train("arena-tem-t", preset="smoke", reuse=True, workspace=workspace)
    assert source.action == "reused"
    trained = load_file(source.path("checkpoints/best.safetensors"))
    run = workspace.open(evaluation.provenance["related"]["run"])
    joined = load_file(run.path("checkpoints/last.safetensors"))
    for name, weight in trained.items():
        assert torch.equal(joined[name.replace("model.", "memory.", 1)], weight)
    assert evaluation.read_json("metrics.json")["controls"].keys() == {
        "zeroed_memory",
        "wrong_memory",
    }


def test_another_memory_makes_another_run_and_one_of_another_size_is_refused(experiment):
    request = {"preset": "smoke", "workspace": experiment.workspace}
    other = train("arena-tem-t", seed=1, **request)
    own = {"experiment.frozen.memory.checkpoint": other.ref}
    usual = plan_training(experiment.ref, **request)
    assert plan_training(experiment.ref, overrides=own, **request).identity != usual.identity
    with pytest.raises(EhpError, match="width to 16"):
        plan_training(
            experiment.ref, overrides=own | {"experiment.model.memory.width": 8}, **request
        )


def test_recall_is_right_only_if_the_position_code_is_a_map(evaluation):
    walk = {name: torch.tensor(evaluation.array(f"cases/{name}").astype(int)) for name in MEMORY}
    walk["memory_mask"] = walk["memory_mask"].bool()
    truth = summed_moves(walk, (8, 8))
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        memory = MapMemory(TemTSettings(width=48, landmark_correction=False), 12, 4)
        assert (memory.recall(walk, (8, 8), 12, 0.8) == truth).float().mean() < 0.8
        # Rotations in the same 24 planes commute, and opposite moves undo each other.
        down, across = (
            torch.block_diag(*(angle * torch.tensor([[0, 1], [-1, 0]]) for angle in angles))
            for angles in torch.rand(2, 24) * 2 * torch.pi
        )
        turns = torch.linalg.matrix_exp(torch.stack([-down, across, down, -across]))
        changes = torch.cat(tuple(turns - torch.eye(48)), 1)
        memory.transition.copy_(changes / memory.settings.transition_scale)
        assert torch.equal(memory.recall(walk, (8, 8), 12, 0.8), truth)
    forgotten = {name: torch.zeros_like(channel) for name, channel in walk.items()}
    assert (memory.recall(forgotten, (8, 8), 12, 0.8) == UNKNOWN).all()
