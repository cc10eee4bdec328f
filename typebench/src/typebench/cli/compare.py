"""compare, run and doctor."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from typebench.cli import options
from typebench.cli.output import FAILED, console, keeping_results, showing_progress, tell
from typebench.contracts.taxonomy import Scenario, ThreadMode, Timer

if TYPE_CHECKING:
    from typebench.contracts.runconfig import ProjectSpec


@options.takes_project
def compare(
    spec: "ProjectSpec",
    tool: Annotated[
        list[str] | None,
        typer.Option(
            help="NAME, NAME==VERSION (or latest), a wheel or a program, and then any extra "
            "arguments, all in quotes. Repeatable. Default: all."
        ),
    ] = None,
    scenario: Annotated[list[Scenario] | None, typer.Option(help="Default: cold.")] = None,
    output: options.Output = None,
    runs: options.Runs = 10,
    warmup: options.Warmup = 1,
    memory_runs: options.MemoryRuns = 3,
    checker_budget: options.CheckerBudget = None,
    cores: options.Cores = None,
    timeout: options.Timeout = 900,
    timer: options.TimerChoice = Timer.LAUNCHER,
    seed: Annotated[int, typer.Option(help="Seeds the order within rounds.")] = 0,
) -> None:
    """Compare type checkers on a project. The project is never changed."""
    from typebench.contracts.runconfig import Plan
    from typebench.contracts.storage import unfinished_path, validated
    from typebench.present.terminal import show_results
    from typebench.suite import runner

    fields = {
        "projects": [spec],
        "tools": tool or [],
        "scenarios": scenario or [Scenario.COLD],
        "thread_modes": [ThreadMode.ALL_CORES if cores is None else ThreadMode.PINNED],
        "cores": 1 if cores is None else cores,
        "runs": runs,
        "warmup": warmup,
        "memory_runs": memory_runs,
        "checker_budget": checker_budget,
        "timeout": timeout,
        "timer": timer,
        "seed": seed,
    }
    plan = validated(Plan, fields, "the options")
    output = output or runner.default_output()
    unfinished = unfinished_path(output)
    with keeping_results(unfinished), showing_progress() as progress:
        results = runner.compare(plan, output, progress)
    tell(f"Results: {output if any(run.timing for run in results.runs) else unfinished}")
    show_results(console(), results)
    if results.nothing_succeeded:
        raise typer.Exit(FAILED)


def run(
    tool: Annotated[str, typer.Option(help="As for compare, or stub to test the harness.")],
    project: Annotated[str, typer.Option(help="As for compare.")],
    output: Annotated[Path, typer.Option(help="Write the RunResult to this JSON file.")],
    thread_mode: ThreadMode = ThreadMode.ALL_CORES,
    cores: Annotated[int, typer.Option(help="How many, in the pinned mode.")] = 1,
    scenario: Scenario = Scenario.COLD,
    runs: options.Runs = 10,
    warmup: options.Warmup = 1,
    memory_runs: options.MemoryRuns = 3,
    timeout: options.Timeout = 900,
    timer: options.TimerChoice = Timer.LAUNCHER,
) -> None:
    """Measure one checker and write one RunResult."""
    from typebench.contracts.runconfig import Settings
    from typebench.contracts.storage import require_replaceable, save, unfinished_path, validated
    from typebench.present.terminal import show_runs
    from typebench.suite.single import measure_one

    counts = {"runs": runs, "warmup": warmup, "memory_runs": memory_runs, "cores": cores}
    settings = validated(Settings, {**counts, "timeout": timeout, "timer": timer}, "the options")
    require_replaceable(output)
    with showing_progress() as progress:
        result = measure_one(tool, project, thread_mode, scenario, settings, progress)
    output = output if result.timing else unfinished_path(output)
    save(result, output)
    show_runs(console(), [result])
    tell(f"Result: {output}")
    if result.failed:
        raise typer.Exit(FAILED)


def doctor() -> None:
    """Say what this machine can measure."""
    from typebench.engine.doctor import examine
    from typebench.present.terminal import show_capabilities

    show_capabilities(console(), examine())
