"""One experiment under several seeds, as submitit jobs."""

import os
import sys
import time
from collections.abc import Sequence
from typing import Any, Literal

from ehp_sn.configuration import Tree
from ehp_sn.errors import EhpError, require
from ehp_sn.progress import console, track
from ehp_sn.reporting import REPORT, build_report, interval
from ehp_sn.reproducing import run_chain
from ehp_sn.training_plans import plan_training
from ehp_sn.workspace import WorkspaceLike, as_workspace


def _job(experiment: str, root: str, request: Tree) -> Tree | EhpError:
    # Returned, not raised: submitit would wrap the error in a traceback.
    try:
        return run_chain(experiment, root, request)
    except EhpError as error:
        return error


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

    require(seeds and len(set(seeds)) == len(seeds), "Give each seed once.", "usage")
    workspace = as_workspace(workspace)
    plans = [
        plan_training(experiment, seed=seed, build_corpus=True, workspace=workspace, **request)
        for seed in seeds
    ]
    threads, logs = plans[0].inputs["numerics"]["threads"], workspace.cache / "submitit"
    local = executor == "local"
    jobs = jobs or (max((os.cpu_count() or 1) // threads, 1) if local else len(seeds))
    try:
        pool = submitit.AutoExecutor(logs, cluster=executor, local_python=sys.executable)
    except RuntimeError as error:
        raise EhpError("execution_failed", f"{error} Use --executor local.") from error
    pool.update_parameters(
        **{"timeout_min": 24 * 60, "cpus_per_task": threads, **(scheduler or {})}
    )
    waiting, running, runs = list(seeds), dict[int, Any](), dict[int, Tree]()
    console.print(f"Running {len(seeds)} seeds. Their progress is logged in {logs}")
    try:
        with track("Seeds", len(seeds)) as advance:
            while waiting or running:
                while waiting and len(running) < jobs:
                    seed = waiting.pop(0)
                    running[seed] = pool.submit(
                        _job, experiment, str(workspace.root), request | {"seed": seed}
                    )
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
    finally:
        for job in running.values():
            job.cancel(check=False)
    ordered = [runs[seed] for seed in seeds]
    intervals = {m: interval([run["metrics"][m] for run in ordered]) for m in ordered[0]["metrics"]}
    report = build_report([ref for run in ordered for ref in run["artifacts"]], workspace=workspace)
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
