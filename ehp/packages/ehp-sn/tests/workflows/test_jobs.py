"""Where jobs go. The scheduler here is a few scripts that record what they are asked."""

import os

import pytest
import torch

from ehp_sn import reproduce_seeds
from ehp_sn.cli import main

pytestmark = [pytest.mark.medium, pytest.mark.interface, pytest.mark.cli]


@pytest.fixture
def cluster(workspace, tmp_path, monkeypatch):
    """Installs the given scripts as Slurm's commands, and runs `reproduce` on them."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("ehp_sn.workspace.workspace.installed", lambda: workspace.registry)

    def reproduce(*options, **scripts):
        defaults = {"srun": "", "scancel": "", "sbatch": f"cp $1 {tmp_path}/job; false"}
        for name, script in (defaults | scripts).items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        command = ["reproduce", "toy", "--executor=slurm", f"--workspace={workspace.root}"]
        return main([*command, *options])

    return reproduce


def requested(tmp_path, *prefixes):
    words = (tmp_path / "job").read_text().split()
    return [word for word in words if word.startswith(prefixes)]


@pytest.mark.parametrize(
    ("options", "partitions", "request_line"),
    [
        ([], "main*|gpu:a100:4|infinite", "--gpus-per-node=1"),
        (["--seeds=0,1", "--device=cuda"], "main*|(null)|infinite", "--gpus-per-node=1"),
        (["--scheduler=slurm_gres=gpu:v100:1"], "main*|gpu:4|infinite", "--gres=gpu:v100:1"),
        (["--device=cpu"], "main*|gpu:4|infinite", None),
        ([], "main*|(null)|infinite\nother|gpu:4|infinite", None),
    ],
)
def test_slurm_gets_the_job_and_a_request_for_a_gpu(
    cluster, workspace, tmp_path, options, partitions, request_line
):
    assert cluster(*options, sinfo=f"echo '{partitions}'") == 6
    assert requested(tmp_path, "--gpu", "--gres") == ([request_line] if request_line else [])
    assert not list(workspace.store.glob("runs/*"))


@pytest.mark.parametrize(
    ("limit", "options", "minutes"),
    [
        ("4:00:00", [], 240),
        ("30:00", [], 30),
        ("2-00:00:00", [], 1440),
        ("infinite", [], 1440),
        ("4:00:00", ["--scheduler=timeout_min=600"], 600),
    ],
)
def test_a_job_asks_for_no_more_time_than_the_partition_allows(
    cluster, tmp_path, limit, options, minutes
):
    cluster(*options, sinfo=f"echo 'main*|(null)|{limit}'; echo 'debug|(null)|5:00'")
    assert requested(tmp_path, "--time") == [f"--time={minutes}"]


def test_a_killed_job_is_noticed_without_accounting(cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("ehp_sn.workflows.slurm._SECONDS_BETWEEN_LOOKS", 0.1)
    monkeypatch.setattr("submitit.Job._results_timeout_s", 0)
    looks = tmp_path / "looks"
    # The job waits, the controller is then away, and then the job has gone.
    squeue = f"""echo >> {looks}
        case $(wc -l < {looks}) in 1) echo '7|PENDING|Resources';; 2) exit 1;; esac"""
    scripts = {"sbatch": "echo Submitted batch job 7", "sacct": "exit 1", "squeue": squeue}
    assert cluster(sinfo="echo 'main*|(null)|infinite'", **scripts) == 6
    assert looks.read_text().count("\n") >= 3
    assert "failed. See" in capsys.readouterr().err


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
