"""suite and merge."""

from pathlib import Path
from typing import Annotated

import typer

from typebench.cli.output import FAILED, console, keeping_results, showing_progress, tell


def suite(
    file: Annotated[
        Path, typer.Argument(help="A suite in TOML, or a results file (.json) to measure again.")
    ],
    output: Annotated[Path, typer.Option(help="Results so far are resumed from here.")] = Path(
        "typebench-results.json"
    ),
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Run one part of N.")] = None,
) -> None:
    """Run a matrix of projects, checkers, thread modes and scenarios."""
    from typebench.present.terminal import show_results
    from typebench.suite.plans import parse_shard
    from typebench.suite.runner import run_file

    part = None if shard is None else parse_shard(shard)
    advice = "Run the same command to resume."
    with keeping_results(output, advice), showing_progress() as progress:
        results = run_file(file, output, part, progress)
    tell(f"Results: {output}")
    show_results(console(), results)
    if not results.complete:
        tell("Something could not be set up. Run the same command to try it again.")
    if results.nothing_succeeded:
        raise typer.Exit(FAILED)


def merge(
    shards: Annotated[list[Path], typer.Argument(help="The results of each shard.")],
    output: Annotated[Path, typer.Option(help="Write the joined results here.")],
    allow_partial: Annotated[
        bool, typer.Option("--allow-partial", help="Join even if some are missing.")
    ] = False,
) -> None:
    """Join the shards of a suite."""
    from typebench.contracts.storage import load_results, require_replaceable, save
    from typebench.suite import merge as merging

    require_replaceable(output)
    results = merging.merge([load_results(path) for path in shards], allow_partial=allow_partial)
    save(results, output)
    tell(f"Results: {output}")
