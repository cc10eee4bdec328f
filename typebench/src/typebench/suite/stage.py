"""Leaves one checker's run on disk, to be repeated by hand or under a profiler."""

import shlex
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import Results, RunResult
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.storage import write_atomically
from typebench.contracts.taxonomy import Scenario
from typebench.corpus.projects import prepare
from typebench.engine.proof.planting import plant_everywhere
from typebench.engine.trials.base import Conditions
from typebench.engine.trials.command import CommandTrial
from typebench.provision.checkers import install, parse_spec


def _chosen(results: Results, tool: str, project: str | None) -> RunResult:
    runs = [run for run in results.runs if project in (None, run.project)]
    runs = [run for run in runs if tool in (run.spec, run.tool, run.label)]
    if len({(run.project, run.spec) for run in runs}) == 1:
        return runs[0]
    specs = ", ".join(dict.fromkeys(run.spec for run in results.runs))
    projects = ", ".join(dict.fromkeys(run.project for run in results.runs))
    raise TypebenchError(f"Name one --tool of {specs}, and one --project of {projects}.")


def _script(trial: CommandTrial) -> str:
    home = shlex.quote(str(trial.config.cache_dir))
    variables = [f"{name}={value}" for name, value in trial.variables().items()]
    lines = [
        "#!/bin/sh",
        "# One cold run, as typebench makes it. Arguments go before it: sh check.sh time",
        f"cd {shlex.quote(str(trial.config.root))} || exit 2",
        f"rm -rf {home} && mkdir {home} || exit 2",
        f'exec env -i {shlex.join(variables)} "$@" {shlex.join(trial.command())}',
    ]
    return "\n".join(lines) + "\n"


def stage(
    results: Results,
    tool: str,
    folder: Path,
    *,
    project: str | None = None,
    planted: bool = False,
    progress: Progress = SILENT,
) -> Path:
    """Write the copy that `tool` checked in `results`, with its settings, into a new `folder`.

    Returns the script that runs the checker there. `planted` gives the copy of the proof of work.

        stage(load_results(Path("results.json")), "ty", Path("ty-run"))
    """
    if folder.exists():
        raise TypebenchError(f"{folder} exists. Name a new folder with --output.")
    run = _chosen(results, tool, project)
    spec = next(spec for spec in results.plan.projects if spec.name == run.project)
    if recorded := run.project_info:
        spec = spec.model_copy(update={"python_version": recorded.python_version})
    prepared = prepare(spec, progress, recorded.packages if recorded else None)
    if recorded and recorded.digest != prepared.info.digest:
        progress.note(f"The sources of {run.project} have changed since they were measured.")
    adapter = install(parse_spec(run.spec), progress, run.tool_packages)
    conditions = Conditions(Scenario.COLD, run.cores, (), results.plan.timeout)
    trial = CommandTrial(adapter, prepared, conditions, folder.resolve())
    # Format version 1 gave workers to every checker that had them.
    had_workers = run.tuning.chosen == "parallel" if run.tuning else run.schema_version == 1
    trial.use_workers(had_workers and trial.offers_workers())
    trial.stage(plant_everywhere(trial.files)[0] if planted else trial.files)
    write_atomically(folder / "check.sh", _script(trial))
    return folder / "check.sh"
