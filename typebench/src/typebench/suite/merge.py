"""Joins the shards of one suite."""

from collections.abc import Sequence

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import Results


def merge(shards: Sequence[Results], *, allow_partial: bool = False) -> Results:
    """A missing shard is an error by default: its failures would vanish with it."""
    plan = shards[0].plan
    if any(shard.plan != plan for shard in shards):
        raise TypebenchError(
            "These files come from different suites. To show them together, give them to report."
        )
    names = [project.name for project in plan.projects]
    found = [name for shard in shards for name in {run.project for run in shard.runs}]
    if repeated := sorted({name for name in found if found.count(name) > 1}):
        raise TypebenchError(f"{', '.join(repeated)} is in two files. Give each shard once.")
    cells = len(plan.tools) * len(plan.thread_modes) * len(plan.scenarios)
    by_project = {
        name: [run for shard in shards for run in shard.runs if run.project == name]
        for name in names
    }
    unfinished = [
        name for name, runs in by_project.items() if sum(run.complete for run in runs) < cells
    ]
    if unfinished and not allow_partial:
        raise TypebenchError(
            f"Missing or unfinished: {', '.join(unfinished)}. "
            "Add or resume those shards, or pass --allow-partial."
        )
    runs = [run for project_runs in by_project.values() for run in project_runs]
    complete = not unfinished and not any(run.was_never_set_up for run in runs)
    return Results(plan=plan, complete=complete, runs=runs)
