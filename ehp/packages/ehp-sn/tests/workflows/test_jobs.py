"""Where jobs go. The scheduler here is three scripts that record what they are asked."""

import os

import pytest
import torch

from ehp_sn import reproduce_seeds
from ehp_sn.cli import main

pytestmark = [pytest.mark.medium, pytest.mark.interface, pytest.mark.cli]


@pytest.mark.parametrize(
    ("options", "partitions", "request_line"),
    [
        ([], "main* gpu:a100:4", "--gpus-per-node=1"),
        (["--seeds=0,1", "--device=cuda"], "main* (null)", "--gpus-per-node=1"),
        (["--scheduler=slurm_gres=gpu:v100:1"], "main* gpu:4", "--gres=gpu:v100:1"),
        (["--device=cpu"], "main* gpu:4", None),
        ([], "main* (null)\nother gpu:4", None),
    ],
)
def test_slurm_gets_the_job_and_a_request_for_a_gpu(
    workspace, tmp_path, monkeypatch, options, partitions, request_line
):
    scripts = {
        "srun": "",
        "sinfo": f"echo '{partitions}'",
        "sbatch": f"cp $1 {tmp_path}/job; false",
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("ehp_sn.workspace.workspace.installed", lambda: workspace.registry)
    command = ["reproduce", "toy", "--executor=slurm", f"--workspace={workspace.root}", *options]
    assert main(command) == 6
    lines = (tmp_path / "job").read_text().splitlines()
    asked = [
        line.split()[1] for line in lines if line.startswith(("#SBATCH --gpu", "#SBATCH --gr"))
    ]
    assert asked == ([request_line] if request_line else [])
    assert not list(workspace.store.glob("runs/*"))


@pytest.mark.parametrize(("device", "seen"), [("auto", ["5", "GPU-a", "5"]), ("cpu", [None] * 3)])
def test_local_jobs_take_the_visible_gpus_in_turn(workspace, monkeypatch, device, seen):
    given = []

    class Pending:
        def cancel(self, check):
            pass

    def submit(pool, function, *arguments):
        with monkeypatch.context() as job:
            job.delenv("CUDA_VISIBLE_DEVICES")
            job.setattr(
                "ehp_sn.workflows.jobs.run_chain",
                lambda *_: os.getenv("CUDA_VISIBLE_DEVICES"),
            )
            given.append(function(*arguments))
        if len(given) == 3:
            raise KeyboardInterrupt
        return Pending()

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,GPU-a")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr("submitit.AutoExecutor.submit", submit)
    with pytest.raises(KeyboardInterrupt):
        reproduce_seeds("toy", [0, 1, 2], jobs=3, device=device, workspace=workspace)
    assert given == seen
