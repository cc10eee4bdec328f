"""What to ask of a Slurm cluster, and how its jobs are doing."""

import math
import re
import subprocess
import time

from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError

_TIME_LIMIT = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+")
_SECONDS_BETWEEN_LOOKS = 10


def _ask(*command: str) -> list[list[str]]:
    """The fields of each line that a Slurm command prints."""
    listing = subprocess.run([*command, "--noheader"], capture_output=True, text=True, check=True)
    return [line.split("|") for line in listing.stdout.splitlines()]


def _minutes(limit: str) -> float:
    """Of `[[days-]hours:]minutes:seconds`, or `infinite`."""
    parts = _TIME_LIMIT.fullmatch(limit)
    if parts is None:
        return math.inf
    days, hours, minutes = map(int, parts.groups("0"))
    return (days * 24 + hours) * 60 + minutes


def partition_request(device: str, scheduler: Tree, wanted_minutes: int) -> Tree:
    """A time that the partition allows, and a GPU unless the user names one or it has none."""
    partition = scheduler.get("slurm_partition")
    chosen = [f"--partition={partition}"] if partition else []
    try:
        rows = _ask("sinfo", "--format=%P|%G|%l", *chosen)
    except (OSError, subprocess.CalledProcessError) as error:
        message = f"sinfo did not describe the cluster ({error}) Check that Slurm is up."
        raise EhpError("execution_failed", message) from error
    # A star marks the default partition.
    rows = [row for row in rows if partition or row[0].endswith("*")]
    # Slurm accepts a job that is over the limit, and then never starts it.
    request: Tree = {"timeout_min": min([wanted_minutes, *(_minutes(row[2]) for row in rows)])}
    has_gpus = any("gpu" in row[1] for row in rows)
    names_gpus = any("gpu" in name or "gres" in name for name in scheduler)
    if not names_gpus and (device.startswith("cuda") or (device == "auto" and has_gpus)):
        request["gpus_per_node"] = int(device.partition(":")[2] or 0) + 1
    return request


class QueueWatcher:
    """Follows one submitit job with squeue.

    submitit's own watcher asks sacct, so it waits for ever for a killed job on a cluster that
    keeps no accounts.
    """

    def __init__(self) -> None:
        self._state = "submitted"
        self._looked_at = time.monotonic()

    def get_state(self, job_id: str, mode: str = "standard") -> str:
        """Such as `running`, or `pending (Resources)`."""
        if time.monotonic() - self._looked_at >= _SECONDS_BETWEEN_LOOKS:
            self._look(job_id)
        return self._state

    def is_done(self, job_id: str, mode: str = "standard") -> bool:
        return self.get_state(job_id) == "ended"

    def _look(self, job_id: str) -> None:
        self._looked_at = time.monotonic()
        try:
            rows = _ask("squeue", "--me", "--all", "--format=%i|%T|%r")
        except subprocess.CalledProcessError:
            # The controller may be restarting, while the job goes on.
            return
        states = {
            job: state.lower() + ("" if reason == "None" else f" ({reason})")
            for job, state, reason in rows
        }
        self._state = states.get(job_id, "ended")
