"""What `generate`, `calibrate` and `attack` share: options, and how a study is shown."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from wmtrace.cli.output import show
from wmtrace.core.errors import InputError
from wmtrace.core.extras import require_extra
from wmtrace.present.records import SCHEMA_VERSION, json_line


def _check_plot(path: Path | None) -> Path | None:
    """Before the work, so that a long study is not lost to a mistyped name."""
    if path is not None:
        require_extra("plot")
        from wmtrace.overwriting import check_output
        from wmtrace.present.plots import PLOT

        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError("--plot needs a .png, .svg or .pdf file in a folder that exists.")
        check_output(path, kind=PLOT)
    return path


Plot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Draw a plot: .png, .svg or .pdf.", callback=_check_plot),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="The same seed gives the same result.")]
KeyId = Annotated[str | None, typer.Option("--key", metavar="ID", help="A key of the keyring.")]


def finish(kind: str, study: Mapping[str, Any], as_json: bool, plot: Path | None) -> None:
    """Print and draw with the functions `KIND_report` and `KIND_plot`."""
    from wmtrace.present import studies

    if as_json:
        print(json_line({"schema_version": SCHEMA_VERSION, **study}))
    elif report := getattr(studies, f"{kind}_report", None):
        show(*report(study))
    if plot:
        from wmtrace.present import plots

        plots.save(getattr(plots, f"{kind}_plot")(study), plot)
