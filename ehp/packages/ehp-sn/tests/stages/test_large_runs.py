"""Split batches, averaged weights, Muon, estimates and frozen parts."""

import copy
import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from toys import BINDING, EXPERIMENT, files_under, toy_workspace

from ehp_sn import compare, estimate_training, evaluate, plan_report, plan_training, train
from ehp_sn.cli import main
from ehp_sn.engine.loop import Trainer
from ehp_sn.engine.memory import GIB, Footprint, measure_footprint
from ehp_sn.engine.optimizer import Optimizer, orthogonalised
from ehp_sn.workspace.experiment import Training

pytestmark = [pytest.mark.medium, pytest.mark.contract]
STEADY = {"experiment.model.dropout": 0.0, "experiment.training.batch_size": 7}
WIDE = BINDING.replace(
    "torch.nn.Linear(3, 1)",
    "torch.nn.Linear(3, 16), torch.nn.Linear(16, 16), torch.nn.Linear(16, 1)",
)
# Autograd keeps 4 MiB for each case.
HUNGRY = BINDING.replace(
    'return Pass({"y": y}',
    'return Pass({"y": y[:, None].expand(-1, 2**20).mul(0).exp().mean(1) * y}',
)


def weights(run, name="last"):
    return load_file(run.path(f"checkpoints/{name}.safetensors"))


def stop_at(monkeypatch, at, **request):
    update = Trainer.update

    def stopping(self):
        if len(self.losses) == at:
            raise KeyboardInterrupt
        update(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "update", stopping)
        train("toy", **request)
    return plan_training("toy", reuse=True, **request).ref


@pytest.mark.parametrize("size", [1, 3])
def test_a_split_batch_trains_as_the_whole_one_and_a_smaller_batch_does_not(workspace, size):
    whole = train("toy", overrides=STEADY, workspace=workspace)
    split = train("toy", overrides=STEADY | {"request.micro_batch": size}, workspace=workspace)
    smaller = train(
        "toy", overrides=STEADY | {"experiment.training.batch_size": size}, workspace=workspace
    )
    assert split.provenance["micro_batch"] == size
    torch.testing.assert_close(weights(split), weights(whole))
    assert split.array("history/loss") == pytest.approx(whole.array("history/loss"), rel=1e-4)
    assert not np.allclose(smaller.array("history/loss"), whole.array("history/loss"), 1e-2)


def test_a_batch_is_split_to_fit_and_refused_if_one_case_does_not(tmp_path, refused):
    workspace = toy_workspace(tmp_path, binding=HUNGRY)
    short = STEADY | {"experiment.training.max_steps": 1}
    for gib, size in ((1.0, 7), (0.515, 2)):
        request = {"overrides": short | {"request.memory_gib": gib}, "workspace": workspace}
        estimate = estimate_training(plan_training("toy", **request), workspace=workspace)
        assert estimate["micro_batch"] == train("toy", **request).provenance["micro_batch"] == size
        assert not estimate["warnings"]
        scored = evaluate(checkpoint=train("toy", **request), workspace=workspace)
        commands = plan_report([scored], workspace=workspace).inputs["commands"]
        assert ("request.micro_batch=2" in str(commands)) == (size == 2)
    request = {"overrides": short | {"request.memory_gib": 0.501}, "workspace": workspace}
    before = files_under(tmp_path)
    estimate = estimate_training(plan_training("toy", **request), workspace=workspace)
    assert (estimate["seconds"], len(estimate["warnings"])) == (None, 1)
    with refused("execution_failed", "GiB"):
        train("toy", **request)
    assert files_under(tmp_path) == before


def test_the_footprint_counts_activations_once_and_weights_apart():
    layer = torch.nn.Linear(1000, 1000, bias=False)
    x = torch.zeros(2, 1000, requires_grad=True)
    footprint = measure_footprint(layer, [], lambda: layer(x) + layer(x), 2)
    assert 4000 <= footprint.per_case <= 8000
    assert footprint.fixed > 4 * layer.weight.nbytes
    assert Footprint(GIB, GIB).pass_size(768, 0, 501 * GIB) == 384


def test_an_estimate_needs_no_corpus_writes_nothing_and_grows_with_the_run(workspace):
    before = files_under(workspace.root)
    short, long = (
        estimate_training(
            plan_training(
                "toy", overrides={"experiment.training.max_steps": n}, workspace=workspace
            ),
            workspace=workspace,
        )
        for n in (1, 10**8)
    )
    assert files_under(workspace.root) == before
    assert short["parameters"] == 4
    assert long["seconds"] > 100 * max(short["seconds"], 1)


@pytest.mark.cli
def test_train_plan_estimates_memory_for_a_device_that_is_absent(workspace, monkeypatch, capsys):
    monkeypatch.setattr("ehp_sn.cli.call.Workspace", lambda root: workspace)
    assert main(["train", "plan", "toy", "--device", "cuda:99", "--format", "json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["estimate"]["memory_gib"] > 0
    assert printed["estimate"]["seconds"] is None
    assert any("no cuda:99" in warning for warning in printed["warnings"])


def test_stored_weights_are_the_average_of_those_after_each_update(workspace):
    flat = STEADY | {"experiment.training.decay_fraction": 0.0}

    def trained(steps, decay=0.0):
        own = {"experiment.training.max_steps": steps, "experiment.training.average_decay": decay}
        return weights(train("toy", overrides=flat | own, workspace=workspace))["layers.1.weight"]

    first, second, third = map(trained, (1, 2, 3))
    torch.testing.assert_close(trained(3, 0.5), (first + 2 * second + 4 * third) / 7)
    assert not torch.allclose(trained(3, 0.5), third)


def test_muon_evens_out_singular_values_and_keeps_their_directions():
    matrix = torch.diag(torch.tensor([1.0, -0.1, 0.02])).repeat(2, 1)
    values = torch.linalg.svdvals(orthogonalised(matrix))
    assert 0.6 < values.min() <= values.max() < 1.25
    assert torch.equal(orthogonalised(matrix).sign(), matrix.sign())


def test_muon_averaging_and_passes_all_resume_to_the_same_bytes(tmp_path, monkeypatch):
    overrides = {
        "experiment.training.optimizer": "muon",
        "experiment.training.average_decay": 0.9,
        "request.micro_batch": 3,
        "request.checkpoint_seconds": 0,
    }
    request = {"overrides": overrides, "workspace": toy_workspace(tmp_path, binding=WIDE)}
    resumed = train(resume=stop_at(monkeypatch, 5, **request), workspace=request["workspace"])
    assert resumed.fingerprint == train("toy", **request).fingerprint
    overrides["experiment.training.optimizer"] = "adamw"
    assert (train("toy", **request).array("history/loss") != resumed.array("history/loss")).any()


def test_a_comparison_pools_each_experiment_over_the_same_seeds(workspace):
    twin = workspace.root / "experiments/twin/v1"
    twin.mkdir(parents=True)
    (twin / "experiment.toml").write_text(EXPERIMENT.replace("max_steps = 12", "max_steps = 2"))
    (twin / "binding.py").write_text(BINDING)
    result = compare(["toy", "twin"], seeds=[4, 5], workspace=workspace)
    for name in ("toy", "twin"):
        runs = [train(name, seed=seed, reuse=True, workspace=workspace) for seed in (4, 5)]
        scored = [evaluate(checkpoint=run, workspace=workspace) for run in runs]
        own = [each.read_json("metrics.json")["metrics"]["closeness"] for each in scored]
        assert result["intervals"][name]["closeness"]["values"] == own
        assert result["scores"][name]["closeness"] == pytest.approx(np.mean(own))
    assert result["scores"]["toy"] != result["scores"]["twin"]
    assert result["cpu_seconds"].keys() == {"toy", "twin"}


@pytest.mark.parametrize(("decay", "is_same"), [(0.1, True), (0.0, False)])
def test_adamw_moves_weights_exactly_as_pytorchs_class_does(decay, is_same):
    torch.manual_seed(0)
    ours = torch.nn.Linear(3, 2)
    theirs = copy.deepcopy(ours)
    training = Training(
        max_steps=9, learning_rate=0.1, warmup_steps=0, decay_fraction=0, weight_decay=0.1
    )
    optimizer = Optimizer(ours, training)
    groups = [{"params": [theirs.weight], "weight_decay": decay}, {"params": [theirs.bias]}]
    reference = torch.optim.AdamW(groups, 0.1, (0.9, 0.95), weight_decay=0, fused=True)
    for index in range(5):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = torch.randn_like(one) / 100
            other.grad = one.grad.clone()
        optimizer.step(index)
        reference.step()
    assert torch.equal(ours.bias, theirs.bias)
    assert torch.equal(ours.weight, theirs.weight) == is_same
