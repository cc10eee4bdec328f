"""`wmtrace calibrate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli.options import Alpha, Field, RequiredKeyringFile
from wmtrace.cli.output import complain, progress_bar, show
from wmtrace.cli.studies import AsJson, Plot, print_json
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA


def calibrate(
    corpus: Annotated[
        list[Path],
        typer.Argument(help="Unwatermarked texts: files, folders, JSON Lines, CSV or Parquet."),
    ],
    keyring_file: RequiredKeyringFile,
    marked: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Watermarked texts, for detection rates."),
    ] = None,
    lengths: Annotated[
        list[int] | None, typer.Option("--length", help="A length in tokens. May be repeated.")
    ] = None,
    field: Field = "text",
    alpha: Alpha = DEFAULT_ALPHA,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Measure false positives on your own texts, beside each engine's default rule."""
    from wmtrace.present.studies import calibration_report
    from wmtrace.studies.calibration import DEFAULT_LENGTHS

    keyring = wmtrace.load_keyring(keyring_file)
    skipped: list[str] = []
    unmarked, known = (_texts(paths, field, skipped) for paths in (corpus, marked or []))
    try:
        with progress_bar("Calibrating"):
            study = wmtrace.calibrate(
                unmarked, keyring, marked=known, lengths=lengths or DEFAULT_LENGTHS, alpha=alpha
            )
    finally:
        if skipped:
            complain(f"{len(skipped):,} inputs were skipped. The first, {skipped[0]}")
    if as_json:
        print_json({**study, "skipped": len(skipped)})
    else:
        show(*calibration_report(study))
    if plot:
        from wmtrace.present import plots

        plots.save(plots.calibration_plot(study), plot)


def _texts(paths: list[Path], field: str, skipped: list[str]) -> Iterator[str]:
    from wmtrace.inputs.corpus import corpus_files, read_rows

    for row in read_rows(corpus_files(paths), field):
        try:
            yield row.document().text
        except InputError as error:
            skipped.append(f"{row.source}: {error}")
