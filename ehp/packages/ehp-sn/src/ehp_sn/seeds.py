"""One experiment under several seeds, as submitit jobs."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any, Literal

from ehp_sn.configuration import Tree
from ehp_sn.errors import EhpError, require
from ehp_sn.progress import console, track
from ehp_sn.recipes import workflow_command
from ehp_sn.reporting import REPORT, build_report, interval
from ehp_sn.reproducing import run_chain
from ehp_sn.training_plans import plan_training
from ehp_sn.workspace import WorkspaceLike, as_workspace


def _job(experiment: str, root: str, request: Tree, gpu: str | None) -> Tree | EhpError:
    if gpu is not None:
        # submitit's local executor has hidden them all, and takes no GPU's UUID.
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    # Returned, not raised: submitit would wrap the error in a traceback.
    try:
        return run_chain(experiment, root, request)
    except EhpError as error:
        return error


def _local_gpus(device: str) -> list[str]:
    """What each job in turn may see: one GPU each, or all of them if the request names one."""
    import torch

    count = 0 if device == "cpu" else torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count))))
    gpus = visible.split(",")[:count]
    return [",".join(gpus)] if gpus and device.startswith("cuda:") else gpus


def _slurm_gpus(device: str, scheduler: Tree) -> Tree:
    """Ask for a GPU unless the user has, or `auto` finds that the partition has none."""
    if device == "cpu" or any("gpu" in name or "gres" in name for name in scheduler):
        return {}
    if device == "auto":
        partition = scheduler.get("slurm_partition")
        command = ["sinfo", "--noheader", "--format=%P %G"]
        command += [f"--partition={partition}"] if partition else []
        try:
            listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            message = f"sinfo did not say whether there are GPUs ({error}). Give --device."
            raise EhpError("execution_failed", message) from error
        rows = [line.partition(" ") for line in listing.splitlines()]
        # A star marks the default partition.
        if not any("gpu" in gres for name, _, gres in rows if partition or name.endswith("*")):
            return {}
    return {"gpus_per_node": int(device.partition(":")[2] or 0) + 1}


def reproduce_seeds(
    experiment: str,
    seeds: Sequence[int],
    *,
    executor: Literal["local", "slurm"] = "local",
    jobs: int | None = None,
    scheduler: Tree | None = None,
    workspace: WorkspaceLike = ".",
    **request: Any,
) -> Tree:
    """One submitit job for each seed, then means, 95% intervals and one report.

    `scheduler` goes to submitit's `update_parameters`. At most `jobs` are submitted at once.
    """
    import submitit
    from submitit.core.utils import FailedJobError

    require(seeds and len(set(seeds)) == len(seeds), "Give each seed once.", "usage")
    workspace = as_workspace(workspace)
    plans = [
        plan_training(experiment, seed=seed, build_corpus=True, workspace=workspace, **request)
        for seed in seeds
    ]
    threads, logs = plans[0].inputs["numerics"]["threads"], workspace.cache / "submitit"
    local = executor == "local"
    device = plans[0].settings["request"]["runtime"]["device"]
    gpus = _local_gpus(device) if local else []
    jobs = jobs or len(gpus) or (max((os.cpu_count() or 1) // threads, 1) if local else len(seeds))
    try:
        pool = submitit.AutoExecutor(logs, cluster=executor, local_python=sys.executable)
    except RuntimeError as error:
        raise EhpError("execution_failed", f"{error} Use --executor local.") from error
    resources: Tree = {"timeout_min": 24 * 60, "cpus_per_task": threads}
    resources |= {} if local else _slurm_gpus(device, scheduler or {})
    try:
        pool.update_parameters(**resources | (scheduler or {}))
    except (NameError, AssertionError) as error:
        raise EhpError("invalid_value", f"--scheduler: {error}") from error
    placed: dict[int, str | None] = {}
    waiting, running, runs = list(seeds), dict[int, Any](), dict[int, Tree]()
    console.print(f"Running {len(seeds)} seeds. Their progress is logged in {logs}")
    try:
        with track("Seeds", len(seeds)) as advance:
            while waiting or running:
                while waiting and len(running) < jobs:
                    seed = waiting.pop(0)
                    busy = [placed[other] for other in running]
                    placed[seed] = min(gpus, key=busy.count, default=None)
                    arguments = (experiment, str(workspace.root), request | {"seed": seed})
                    running[seed] = pool.submit(_job, *arguments, placed[seed])
                time.sleep(0.2)
                for seed in [seed for seed, job in running.items() if job.done()]:
                    job = running.pop(seed)
                    message = f"Seed {seed} failed. See {job.paths.stderr}, then run this again."
                    require(job.exception() is None, message, "execution_failed")
                    if isinstance(result := job.result(), EhpError):
                        raise EhpError(result.code, f"Seed {seed}: {result}")
                    runs[seed] = result
                    advance(1, "")
                advance(0, "")
    except FailedJobError as error:
        message = f"The scheduler refused a job: {error} Check --scheduler."
        raise EhpError("execution_failed", message) from error
    finally:
        for job in running.values():
            job.cancel(check=False)
    ordered = [runs[seed] for seed in seeds]
    intervals = {m: interval([run["metrics"][m] for run in ordered]) for m in ordered[0]["metrics"]}
    results = [ref for run in ordered for ref in run["artifacts"]]
    commands = workflow_command(["reproduce", plans[0].definition], plans)
    report = build_report(results, commands=commands, workspace=workspace)
    return {
        "action": report.action,
        "experiment": ordered[0]["experiment"],
        "model": ordered[0]["model"],
        "metrics": {metric: summary["mean"] for metric, summary in intervals.items()},
        "intervals": intervals,
        "warnings": sorted({warning for run in ordered for warning in run["warnings"]}),
        "runs": ordered,
        "report": str(report.path(REPORT)),
    }
