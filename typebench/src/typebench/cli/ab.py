"""ab and bisect."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from typebench.cli import options
from typebench.cli.output import BAD_INPUT, FAILED, console, showing_progress, tell
from typebench.contracts.taxonomy import Metric, Scenario

if TYPE_CHECKING:
    from typebench.contracts.runconfig import ProjectSpec

_SPEC = "NAME, NAME==VERSION, a wheel, an executable, or git:REVISION with --tool."
_END = "NAME==VERSION, or git:REVISION with --tool."

Tool = Annotated[str | None, typer.Option(help="The checker for two revisions.")]
MetricChoice = Annotated[
    Metric, typer.Option(help="Instructions show 1% on a busy machine, but are not seconds.")
]
Budget = Annotated[
    float | None,
    typer.Option(help="Most seconds for one gate. Default: 300, or up to 1800 for slow runs."),
]
Margin = Annotated[
    float | None,
    typer.Option(help="Smaller changes are the same. Default: 0.05, or 0.005 for instructions."),
]
Seed = Annotated[int | None, typer.Option(help="Seeds the order. Default: random.")]


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


@options.takes_project
def ab(
    spec: "ProjectSpec",
    baseline: Annotated[str, typer.Option(help=_SPEC)],
    candidate: Annotated[str, typer.Option(help=f"{_SPEC} git: alone is the working tree.")],
    tool: Tool = None,
    output: options.Output = None,
    markdown: Annotated[Path | None, typer.Option(help="Write a pull request comment.")] = None,
    metric: MetricChoice = Metric.TIME,
    budget: Budget = None,
    margin: Margin = None,
    memory: Annotated[bool, typer.Option(help="Test peak memory too.")] = True,
    fail_inconclusive: Annotated[
        bool, typer.Option("--fail-inconclusive", help="Exit 1 if the budget runs out.")
    ] = False,
    scenario: Scenario = Scenario.COLD,
    seed: Seed = None,
    cores: options.Cores = None,
    timeout: options.Timeout = 900,
) -> None:
    """Test a candidate against a baseline. Exits 1 if it is slower, larger or fails."""
    from typebench.contracts.storage import (
        require_replaceable,
        require_writable,
        save,
        validated,
        write_atomically,
    )
    from typebench.present.gate import report
    from typebench.present.markdown import gate_markdown
    from typebench.present.terminal import show
    from typebench.suite import gate

    fields = _given(
        metric=metric,
        budget=budget,
        margin=margin,
        memory=memory,
        fail_inconclusive=fail_inconclusive,
        scenario=scenario,
        cores=cores,
        timeout=timeout,
        seed=seed,
    )
    settings = validated(gate.GateSettings, fields, "the options")
    if output:
        require_replaceable(output)
    if markdown:
        require_writable(markdown)
    with showing_progress() as progress:
        result = gate.ab(spec, baseline, candidate, tool=tool, settings=settings, progress=progress)
    show(console(), report(result))
    if output:
        save(result, output)
    if markdown:
        write_atomically(markdown, gate_markdown(result))
    if not result.passed:
        only_the_baseline_failed = result.baseline.failed and not result.candidate.failed
        raise typer.Exit(BAD_INPUT if only_the_baseline_failed or result.unstable else FAILED)


@options.takes_project
def bisect(
    spec: "ProjectSpec",
    good: Annotated[str, typer.Option(help=f"The older end: {_END}")],
    bad: Annotated[str, typer.Option(help=f"The slower end: {_END}")],
    tool: Tool = None,
    output: options.Output = None,
    metric: MetricChoice = Metric.TIME,
    budget: Budget = None,
    margin: Margin = None,
    scenario: Scenario = Scenario.COLD,
    seed: Seed = None,
    cores: options.Cores = None,
    timeout: options.Timeout = 900,
) -> None:
    """Find the first slower release of a checker, or commit of a project."""
    from typebench.contracts.storage import validated
    from typebench.present.bisect import report
    from typebench.present.terminal import show
    from typebench.suite import bisect as bisecting
    from typebench.suite.gate import GateSettings
    from typebench.suite.runner import default_output

    fields = _given(
        metric=metric,
        budget=budget,
        margin=margin,
        scenario=scenario,
        cores=cores,
        timeout=timeout,
        seed=seed,
    )
    settings = validated(GateSettings, fields, "the options")
    output = output or default_output()
    tell(f"Results, saved after every step: {output}")
    with showing_progress() as progress:
        result = bisecting.bisect(
            spec, good, bad, tool=tool, settings=settings, output=output, progress=progress
        )
    show(console(), report(result))
    if not result.first_slower:
        raise typer.Exit(FAILED)
