from pathlib import Path
from typing import Annotated

import typer

from typebench.cli import options
from typebench.cli.output import BAD_INPUT, FAILED, console, showing_progress
from typebench.contracts.taxonomy import Scenario

_SPEC = "NAME, NAME==VERSION, a wheel, an executable, or git:REVISION with --tool."


def ab(
    project: options.Project,
    baseline: Annotated[str, typer.Option(help=_SPEC)],
    candidate: Annotated[str, typer.Option(help=f"{_SPEC} git: alone is the working tree.")],
    tool: Annotated[str | None, typer.Option(help="The checker for two revisions.")] = None,
    output: options.Output = None,
    markdown: Annotated[Path | None, typer.Option(help="Write a pull request comment.")] = None,
    budget: Annotated[
        float | None,
        typer.Option(help="Most seconds to spend. Default: 300, or up to 1800 for slow checkers."),
    ] = None,
    margin: Annotated[float, typer.Option(help="Smaller changes are the same; 0.05 is 5%.")] = 0.05,
    memory: Annotated[bool, typer.Option(help="Test peak memory too.")] = True,
    fail_inconclusive: Annotated[
        bool, typer.Option("--fail-inconclusive", help="Exit 1 if the budget runs out.")
    ] = False,
    scenario: Scenario = Scenario.COLD,
    seed: Annotated[int | None, typer.Option(help="Seeds the order. Default: random.")] = None,
    cores: options.Cores = None,
    timeout: options.Timeout = 900,
    source: options.Sources = None,
    exclude: options.Exclude = None,
    tests: options.Tests = False,
    extra: options.Extras = None,
    group: options.Groups = None,
    as_configured: options.AsConfigured = False,
    python: options.Python = None,
    python_version: options.PythonVersion = None,
    allow_unresolved: options.AllowUnresolved = False,
) -> None:
    """Test a candidate against a baseline. Exits 1 if it is slower, larger or fails."""
    from typebench.contracts.storage import (
        require_replaceable,
        require_writable,
        save,
        validated,
        write_atomically,
    )
    from typebench.present.markdown import gate_markdown
    from typebench.present.terminal import show_gate
    from typebench.suite import gate

    spec = options.project_spec(
        project,
        sources=source,
        exclude=exclude,
        python=python,
        python_version=python_version,
        allow_unresolved=allow_unresolved,
        tests=tests,
        extras=extra,
        groups=group,
        as_configured=as_configured,
    )
    fields = {
        "budget": budget,
        "margin": margin,
        "memory": memory,
        "fail_inconclusive": fail_inconclusive,
        "scenario": scenario,
        "cores": cores,
        "timeout": timeout,
        **({} if seed is None else {"seed": seed}),
    }
    settings = validated(gate.GateSettings, fields, "the options")
    if output:
        require_replaceable(output)
    if markdown:
        require_writable(markdown)
    with showing_progress() as progress:
        result = gate.ab(spec, baseline, candidate, tool=tool, settings=settings, progress=progress)
    show_gate(console(), result)
    if output:
        save(result, output)
    if markdown:
        write_atomically(markdown, gate_markdown(result))
    if not result.passed:
        only_the_baseline_failed = result.baseline.failed and not result.candidate.failed
        raise typer.Exit(BAD_INPUT if only_the_baseline_failed else FAILED)
