"""Running an experiment's chain under several requests, as submitit jobs."""

import os
import sys
import time
from collections.abc import Mapping
from typing import Any, Literal

from ehp_sn.core.progress import console, track
from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError
from ehp_sn.workflows.reproduce import Reproduction, TrainingOptions, run_chain
from ehp_sn.workflows.slurm import QueueWatcher, partition_request
from ehp_sn.workspace.experiment import Runtime
from ehp_sn.workspace.workspace import Workspace

Executor = Literal["local", "slurm"]
TIMEOUT_MINUTES = 24 * 60


def _job(
    experiment: str, root: str, options: TrainingOptions, with_controls: bool, gpu: str | None
) -> Reproduction | EhpError:
    if gpu is not None:
        # submitit's local executor has hidden them all, and takes no GPU's UUID.
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    # Returned, not raised: submitit would wrap the error in a traceback.
    try:
        return run_chain(experiment, root, options, with_controls)
    except EhpError as error:
        return error


def _local_gpus(device: str) -> list[str]:
    """What each job in turn may see: one GPU each, or all of them if the request names one."""
    import torch

    count = 0 if device == "cpu" else torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count))))
    gpus = visible.split(",")[:count]
    return [",".join(gpus)] if gpus and device.startswith("cuda:") else gpus


def _open_pool(executor: Executor, runtime: Runtime, scheduler: Tree, workspace: Workspace) -> Any:
    import submitit

    logs = workspace.cache / "submitit"
    try:
        pool = submitit.AutoExecutor(logs, cluster=executor, local_python=sys.executable)
    except RuntimeError as error:
        raise EhpError("execution_failed", f"{error} Use --executor local.") from error
    resources: Tree = {"timeout_min": TIMEOUT_MINUTES, "cpus_per_task": runtime.threads}
    if executor == "slurm":
        resources |= partition_request(runtime.device, scheduler, TIMEOUT_MINUTES)
    try:
        pool.update_parameters(**resources | scheduler)
    except (NameError, AssertionError) as error:
        raise EhpError("invalid_value", f"--scheduler: {error}") from error
    console.print(f"The jobs' progress is logged in {logs}")
    return pool


def _outcome(label: str, job: Any) -> Reproduction:
    if job.exception() is not None:
        message = f"{label} failed. See {job.paths.stderr}, then run this again."
        raise EhpError("execution_failed", message)
    if isinstance(result := job.result(), EhpError):
        raise EhpError(result.code, f"{label}: {result}")
    return result


def run_jobs(
    experiment: str,
    requests: Mapping[str, TrainingOptions],
    runtime: Runtime,
    executor: Executor,
    at_once: int | None,
    scheduler: Tree,
    workspace: Workspace,
    with_controls: bool = True,
) -> list[Reproduction]:
    """One job for each labelled request. `scheduler` goes to submitit's `update_parameters`."""
    from submitit.core.utils import FailedJobError

    gpus = _local_gpus(runtime.device) if executor == "local" else []
    cores = max((os.cpu_count() or 1) // runtime.threads, 1)
    at_once = at_once or len(gpus) or (cores if executor == "local" else len(requests))
    pool = _open_pool(executor, runtime, scheduler, workspace)
    waiting = list(requests)
    running: dict[str, Any] = {}
    gpu_of: dict[str, str | None] = {}
    results: dict[str, Reproduction] = {}
    try:
        with track("Jobs", len(requests)) as advance:
            while waiting or running:
                while waiting and len(running) < at_once:
                    label = waiting.pop(0)
                    busy = [gpu_of[other] for other in running]
                    gpu_of[label] = min(gpus, key=busy.count, default=None)
                    arguments = (experiment, str(workspace.root), requests[label], with_controls)
                    running[label] = pool.submit(_job, *arguments, gpu_of[label])
                    if executor == "slurm":
                        running[label].watcher = QueueWatcher()
                time.sleep(0.2)
                finished = [label for label, job in running.items() if job.done()]
                for label in finished:
                    results[label] = _outcome(label, running.pop(label))
                states = {job.state for job in running.values()} if executor == "slurm" else ()
                advance(len(finished), ", ".join(sorted(states)))
    except FailedJobError as error:
        message = f"The scheduler refused a job: {error} Check --scheduler."
        raise EhpError("execution_failed", message) from error
    finally:
        for job in running.values():
            job.cancel(check=False)
    return [results[label] for label in requests]
