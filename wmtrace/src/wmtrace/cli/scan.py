"""`wmtrace scan`."""

from pathlib import Path
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli.options import Alpha, Field, KeyringFile, optional_keyring
from wmtrace.cli.output import BAD_INPUT, complain, progress_bar, show
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.present.records import SCHEMA_VERSION, json_line


def scan(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Folders, documents, JSON Lines, CSV or Parquet."),
    ],
    output: Annotated[Path, typer.Option(metavar="FILE", help="A .jsonl, .csv or .parquet file.")],
    keyring_file: KeyringFile = None,
    field: Field = "text",
    alpha: Alpha = DEFAULT_ALPHA,
    fdr: Annotated[float, typer.Option(help="The false-discovery rate to control.")] = 0.05,
    workers: Annotated[int | None, typer.Option(help="Processes. Defaults to all cores.")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on Ray Data: an address, or local.")
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Discard earlier results.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Analyse a corpus on all cores. After an interruption, the same command resumes."""
    from wmtrace.analysis import NO_PRODUCTION_KEY
    from wmtrace.present.corpus import scan_gaps, scan_report

    keyring = optional_keyring(keyring_file)
    with progress_bar("Loading"):
        summary = wmtrace.scan(
            inputs,
            output,
            keyring=keyring,
            alpha=alpha,
            field=field,
            fdr=fdr,
            workers=workers,
            ray=ray,
            restart=restart,
        )
    if as_json:
        print(json_line({"schema_version": SCHEMA_VERSION, **summary}))
    else:
        show(*scan_report(summary, str(output)), *([] if keyring else [NO_PRODUCTION_KEY]))
    gaps = scan_gaps(summary)
    for gap in gaps:
        complain(gap)
    raise typer.Exit(BAD_INPUT if gaps else 0)
