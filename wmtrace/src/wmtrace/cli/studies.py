"""What `generate`, `calibrate` and `attack` share: options, and how a study is shown."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from wmtrace.core.errors import InputError
from wmtrace.core.extras import require_extra
from wmtrace.present.records import SCHEMA_VERSION, json_line


def _check_plot(path: Path | None) -> Path | None:
    """Before the work, so that a long study is not lost to a mistyped name."""
    if path is not None:
        require_extra("plot")
        from wmtrace.inputs.overwriting import check_output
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


def print_json(study: Mapping[str, object]) -> None:
    print(json_line({"schema_version": SCHEMA_VERSION, **study}))
