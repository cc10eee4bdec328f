"""diagnostics, profile and stage."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from typebench.cli import options
from typebench.cli.output import FAILED, console, showing_progress, tell

if TYPE_CHECKING:
    from typebench.contracts.runconfig import ProjectSpec

_SPEC = "NAME, NAME==VERSION, a wheel or a program."


@options.takes_project
def diagnostics(
    spec: "ProjectSpec",
    tool: Annotated[list[str] | None, typer.Option(help=f"{_SPEC} Default: all.")] = None,
    current: Annotated[
        str | None, typer.Option(help="The checker in use. Default: the one that is configured.")
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="Items to show in a list; 0 shows all.")] = 5,
    output: options.Output = None,
    timeout: options.Timeout = 900,
) -> None:
    """Show what each checker reports, and what switching would gain and lose."""
    from typebench.contracts.runconfig import Settings
    from typebench.contracts.storage import require_replaceable, save, unfinished_path, validated
    from typebench.present.diagnostics import report
    from typebench.present.terminal import show
    from typebench.suite.diagnostics import diagnostics as collect
    from typebench.suite.runner import default_output

    settings = validated(Settings, {"timeout": timeout}, "the options")
    output = output or default_output()
    require_replaceable(output)
    with showing_progress() as progress:
        result = collect(spec, tool or (), current=current, settings=settings, progress=progress)
    output = output if result.finished else unfinished_path(output)
    save(result, output)
    show(console(), report(result, limit or None))
    tell(f"Full lists: {output}")
    if not result.finished:
        raise typer.Exit(FAILED)


@options.takes_project
def profile(
    spec: "ProjectSpec",
    tool: Annotated[str, typer.Option(help=_SPEC)],
    runs: Annotated[int, typer.Option(help="Rounds for the figures.")] = 6,
    budget: Annotated[float, typer.Option(help="Most seconds to search for.")] = 300,
    threshold: Annotated[
        float, typer.Option(help="Pass over what costs less than this share of the run.")
    ] = 0.05,
    output: options.Output = None,
    timeout: options.Timeout = 900,
) -> None:
    """Find where a checker's time goes: start-up, dependencies, and which files."""
    from typebench.contracts.storage import require_replaceable, save, unfinished_path, validated
    from typebench.present.profile import report
    from typebench.present.terminal import show
    from typebench.suite import profile as profiling

    fields = {"runs": runs, "budget": budget, "threshold": threshold, "timeout": timeout}
    settings = validated(profiling.ProfileSettings, fields, "the options")
    if output:
        require_replaceable(output)
    with showing_progress() as progress:
        result = profiling.profile(spec, tool, settings=settings, progress=progress)
    show(console(), report(result))
    if output:
        save(result, unfinished_path(output) if result.run.failed else output)
    if result.run.failed:
        raise typer.Exit(FAILED)


def stage(
    file: Annotated[Path, typer.Argument(help="Results from compare, suite or a site.")],
    tool: Annotated[str, typer.Option(help="One of the checkers in the file.")],
    output: Annotated[Path, typer.Option(help="A new folder.")],
    project: Annotated[str | None, typer.Option(help="If the file holds several.")] = None,
    planted: Annotated[
        bool, typer.Option("--planted", help="With the errors of the proof of work.")
    ] = False,
) -> None:
    """Write the copy that a checker was given, with a script that runs it there."""
    from typebench.contracts.storage import load_results
    from typebench.suite import stage as staging

    results = load_results(file)
    with showing_progress() as progress:
        script = staging.stage(
            results, tool, output, project=project, planted=planted, progress=progress
        )
    tell(f"Script: {script}")
