import subprocess
import sys
import time

import numpy as np
import pytest
from commands import EHP_SN, run_json
from safetensors.numpy import load_file

from ehp_sn import Workspace, plan_training, reproduce, reproduce_seeds, train

pytestmark = [pytest.mark.large, pytest.mark.qualification, pytest.mark.cli]
SETTINGS = ["experiment.training.max_steps=60", "request.checkpoint_seconds=0"]
COMMAND = ["train", "run", "mazehard-hrm-rl", "--preset=smoke", *(f"--set={s}" for s in SETTINGS)]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    root = tmp_path_factory.mktemp("unbroken")
    return train(
        "mazehard-hrm-rl", preset="smoke", overrides=SETTINGS, device="cpu", workspace=root
    )


def test_a_killed_command_resumes_to_the_bytes_of_an_unbroken_python_call(tmp_path, unbroken):
    with subprocess.Popen([*EHP_SN, *COMMAND, "--device=cpu", "--quiet"], cwd=tmp_path) as process:
        while not list(tmp_path.glob("artifacts/runs/.*/checkpoint.safetensors")):
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    resumed = train(resume=unbroken.ref, workspace=tmp_path)
    assert resumed.action == "resumed"
    assert resumed.fingerprint == unbroken.fingerprint


def test_two_processes_under_torchrun_match_one(tmp_path, unbroken):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    done = run_json(
        [*COMMAND, "--device=cpu"], tmp_path, [*torchrun, "--nproc-per-node=2", "-m", "ehp_sn"]
    )
    shared = Workspace(tmp_path).open(done["ref"])
    assert shared.manifest.inputs["numerics"]["processes"] == 2
    np.testing.assert_allclose(
        shared.array("history/loss"), unbroken.array("history/loss"), rtol=1e-3
    )
    one, two = (load_file(run.path("checkpoints/last.safetensors")) for run in (unbroken, shared))
    assert max(np.abs(one[name] - two[name]).max() for name in one) < 1e-3
    assert np.ptp(unbroken.array("history/loss")) > 0.1, "the weights must have moved"


def test_racing_commands_build_one_artifact(tmp_path):
    command = [*EHP_SN, "data", "build", "obsfield", "--set=substrate.realization_count=50000"]
    racers = [
        subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) for _ in "ab"
    ]
    firsts = sorted(racer.communicate()[0].split()[:2] for racer in racers)
    assert [action for action, _ in firsts] == ["Created", "Reused"]
    Workspace(tmp_path).open(firsts[0][1]).verify()


def test_seeds_through_submitit_give_a_mean_and_an_interval(tmp_path):
    request = {"preset": "smoke", "device": "cpu", "workspace": tmp_path}
    result = reproduce_seeds("prospect-hrm/v1", [0, 1], **request)
    errors = result["intervals"]["waypoint_balanced_error"]
    assert (
        errors["low"]
        < min(errors["values"])
        < errors["mean"]
        < max(errors["values"])
        < errors["high"]
    )
    assert (
        result["runs"][1]["ref"]
        == plan_training("prospect-hrm/v1", seed=1, reuse=True, **request).ref
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_tem_t_learns_a_map_and_does_not_leak(tmp_path, seed):
    metrics = reproduce("arena-tem-t", seed=seed, workspace=tmp_path)["metrics"]
    assert metrics["zero_shot_accuracy"] >= 0.99
    assert metrics["first_visit_accuracy"] == pytest.approx(1 / 45, abs=0.005)


@pytest.mark.slow
def test_grid_cells_emerge_and_not_in_the_controls(tmp_path):
    result = reproduce("arena-grid-cells", seed=20, workspace=tmp_path)
    tuning = "analysis:spatial-tuning/v1"
    assert result["analyses"][tuning]["grid_cells"] >= 15
    assert result["analyses"][tuning]["median_grid_score"] >= 1
    assert result["metrics"]["zero_shot_accuracy"] >= 0.99
    assert result["regimes"]["500-steps"]["metrics"]["zero_shot_accuracy"] >= 0.95
    controls = result["control_runs"]
    assert all(controls[n]["analyses"][tuning]["grid_cells"] <= 1 for n in ("untrained", "linear"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "target"), [("line-tem-t", 0.98), ("family-tem-t", 0.95)])
def test_tem_t_infers_relations_that_it_has_not_seen(tmp_path, name, target):
    assert reproduce(name, seed=20, workspace=tmp_path)["metrics"]["zero_shot_accuracy"] >= target
