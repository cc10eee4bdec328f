"""One checker on one project, from the names that a user types."""

from typebench.contracts.models import RunResult
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.runconfig import Settings
from typebench.contracts.taxonomy import Scenario, ThreadMode
from typebench.corpus.projects import locate, prepare
from typebench.engine.collector import run_single
from typebench.provision.checkers import install, parse_spec


def measure_one(
    tool: str,
    project: str,
    thread_mode: ThreadMode,
    scenario: Scenario,
    settings: Settings,
    progress: Progress = SILENT,
) -> RunResult:
    adapter = install(parse_spec(tool), progress)
    prepared = None
    if adapter.reads_sources:
        spec = locate(project)
        project, prepared = spec.name, prepare(spec, progress)
    return run_single(
        adapter,
        project,
        thread_mode,
        settings.warmup,
        settings.runs,
        settings.timeout,
        prepared=prepared,
        scenario=scenario,
        memory_runs=settings.memory_runs,
        cores=settings.cores,
        timer=settings.timer,
        progress=progress,
    )
