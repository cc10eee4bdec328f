"""The options that commands share, and the decorator that adds them."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from ehp_sn.artifacts import Artifact
from ehp_sn.cli.output import print_result
from ehp_sn.configuration import Tree
from ehp_sn.errors import require
from ehp_sn.inspecting import summarise
from ehp_sn.planning import Plan
from ehp_sn.progress import console
from ehp_sn.workspace import Workspace

Name = Annotated[str, Argument(help="A definition: its name or its full reference.")]
Experiment = Annotated[str | None, Argument(help="An experiment: its name or its reference.")]
Target = Annotated[str, Argument(help="An artifact: its reference or its path.")]
Seed = Annotated[int | None, Option(help="The random seed.")]
Config = Annotated[str | None, Option(help="A TOML file of settings.")]
Overrides = Annotated[
    list[str] | None, Option("--set", help="FIELD=VALUE; repeatable. `show` lists the fields.")
]
Output = Annotated[str | None, Option(help="Write here, not to the usual place.")]
Preset = Annotated[str, Option(help="smoke (seconds), laptop (minutes) or paper (published size).")]
Device = Annotated[str | None, Option(help="auto, cpu, cuda or cuda:N.")]
Corpus = Annotated[str | None, Option(help="Use this corpus, not the experiment's own.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is at --output.")]


def _shared(
    workspace: Annotated[Path, Option(help="The folder that holds data and artifacts.")] = Path(),
    style: Annotated[Literal["text", "json"], Option("--format", help="How to print.")] = "text",
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
    verbose: Annotated[bool, Option("--verbose", help="Print every detail.")] = False,
    debug: Annotated[bool, Option("--debug", help="Show a traceback on failure.")] = False,
) -> None:
    """Only its signature is used."""


def settable(config: Config = None, overrides: Overrides = None, output: Output = None) -> None:
    """Only its signature is used."""


def parameters_of(*functions: Callable[..., Any]) -> list[inspect.Parameter]:
    """Keyword-only copies of the functions' parameters, without `workspace` and `**rest`."""
    return [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for function in functions
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind != parameter.VAR_KEYWORD and parameter.annotation is not Workspace
    ]


def _as_result(outcome: Tree | Plan | Artifact) -> Tree:
    if isinstance(outcome, Plan):
        return {"action": "planned", **outcome.describe()}
    if isinstance(outcome, Artifact):
        return {"action": outcome.action, **summarise(outcome)}
    return outcome


def command(
    app: Typer, name: str, about: str, *more: Callable[..., Any]
) -> Callable[[Callable[..., Tree | Plan | Artifact]], None]:
    """Register a handler. It receives the workspace, its own options and those of `more`."""

    def register(handler: Callable[..., Tree | Plan | Artifact]) -> None:
        def run(
            workspace: Path, style: str, quiet: bool, verbose: bool, debug: bool, **given: Any
        ) -> None:
            require(quiet + verbose + debug < 2, "Choose --quiet, --verbose or --debug.", "usage")
            # Under torchrun, only the first process prints.
            speaks = os.environ.get("RANK", "0") == "0" or "TORCHELASTIC_RUN_ID" not in os.environ
            opened, console.quiet = Workspace(workspace), quiet or not speaks
            try:
                outcome = handler(opened, **{k: v for k, v in given.items() if v is not None})
            finally:
                console.quiet = False
            result = _as_result(outcome)
            warnings = [*opened.registry.warnings, *result.get("warnings", ())]
            if speaks:
                print_result(result | {"warnings": warnings}, style == "json", verbose)

        parameters = parameters_of(*more, handler, _shared)
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name, help=about)(run)

    return register
