"""Options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from typebench.contracts.taxonomy import Timer

if TYPE_CHECKING:
    from typebench.contracts.runconfig import ProjectSpec

_PROJECT = "Project"
_MEASUREMENT = "Measurement"

Project = Annotated[
    str,
    typer.Argument(
        metavar="PROJECT",
        help="A folder, a corpus name such as click, or a release: NAME==VERSION.",
    ),
]
Output = Annotated[Path | None, typer.Option(help="Write the results to this JSON file.")]
Sources = Annotated[
    list[str] | None,
    typer.Option(help="A package or module to check. Repeatable.", rich_help_panel=_PROJECT),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option(help="A path or glob to leave out. Repeatable.", rich_help_panel=_PROJECT),
]
Tests = Annotated[
    bool, typer.Option("--tests", help="Check the tests too.", rich_help_panel=_PROJECT)
]
Extras = Annotated[
    list[str] | None,
    typer.Option(
        help="An extra to install. Repeatable. Default: those that the sources need.",
        rich_help_panel=_PROJECT,
    ),
]
Groups = Annotated[
    list[str] | None,
    typer.Option(help="A dependency group to install, likewise.", rich_help_panel=_PROJECT),
]
AsConfigured = Annotated[
    bool,
    typer.Option(
        "--as-configured",
        help="Follow the project's own configuration. Its plugins may run its code, in a copy.",
        rich_help_panel=_PROJECT,
    ),
]
Python = Annotated[
    Path | None,
    typer.Option(help="The interpreter or venv with the dependencies.", rich_help_panel=_PROJECT),
]
PythonVersion = Annotated[
    str | None,
    typer.Option(help="The version to check for, as 3.12.", rich_help_panel=_PROJECT),
]
AllowUnresolved = Annotated[
    bool,
    typer.Option(
        "--allow-unresolved",
        help="Measure even though dependencies are missing.",
        rich_help_panel=_PROJECT,
    ),
]
Runs = Annotated[int, typer.Option(help="Timed rounds.", rich_help_panel=_MEASUREMENT)]
Warmup = Annotated[int, typer.Option(help="Untimed rounds first.", rich_help_panel=_MEASUREMENT)]
MemoryRuns = Annotated[
    int, typer.Option(help="Untimed rounds for peak memory.", rich_help_panel=_MEASUREMENT)
]
CheckerBudget = Annotated[
    float | None,
    typer.Option(
        help="Seconds of timed runs after which a slow checker sits out. It runs at least twice.",
        rich_help_panel=_MEASUREMENT,
    ),
]
Cores = Annotated[
    int | None,
    typer.Option(help="Pin to this many cores instead of using all.", rich_help_panel=_MEASUREMENT),
]
Timeout = Annotated[
    float, typer.Option(help="Seconds allowed for one run.", rich_help_panel=_MEASUREMENT)
]
TimerChoice = Annotated[
    Timer, typer.Option(help="hyperfine is the cross-check.", rich_help_panel=_MEASUREMENT)
]


def project_spec(
    project: Project,
    source: Sources = None,
    exclude: Exclude = None,
    tests: Tests = False,
    extra: Extras = None,
    group: Groups = None,
    as_configured: AsConfigured = False,
    python: Python = None,
    python_version: PythonVersion = None,
    allow_unresolved: AllowUnresolved = False,
) -> "ProjectSpec":
    from typebench.contracts.runconfig import ProjectSpec
    from typebench.contracts.storage import validated
    from typebench.corpus.projects import locate

    fields = {
        "tests": tests,
        "extras": extra or [],
        "groups": group or [],
        "as_configured": as_configured,
        "sources": source or [],
        "exclude": exclude or [],
        # Not resolved: a venv's interpreter is a link that leads out of the venv.
        "python": python and os.path.abspath(python),
        "python_version": python_version,
        "allow_unresolved": allow_unresolved,
    }
    # The options are checked first, since finding `NAME==latest` uses one of them.
    validated(ProjectSpec, {"name": "any", **fields}, "the options")
    located = locate(project, python_version).model_dump()
    return validated(ProjectSpec, located | fields, "the options")


def takes_project(handler: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the parameters of `project_spec` in place of the handler's first, its result."""
    shared = inspect.signature(project_spec).parameters
    _, *own = inspect.signature(handler).parameters.values()

    @functools.wraps(handler)
    def command(**given: Any) -> None:
        spec = project_spec(**{name: given.pop(name) for name in shared})
        handler(spec, **given)

    parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *shared.values())]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    vars(command)["__signature__"] = inspect.Signature(parameters)
    return command
