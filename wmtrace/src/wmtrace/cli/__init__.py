"""The `wmtrace` command. Handlers import what they need, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli import (
    analyze,
    attack,
    calibrate,
    clean,
    embed,
    generate,
    inspect,
    keys,
    scan,
    serve,
)
from wmtrace.cli.output import BAD_INPUT, complain, tolerant
from wmtrace.core.errors import WMTraceError

app = typer.Typer(
    help="Find watermarks in text and report calibrated evidence.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(analyze.analyze)
app.command()(analyze.demo)
app.command()(inspect.inspect)
app.command()(clean.clean)
app.command()(embed.embed)
app.command()(scan.scan)
app.command()(serve.serve)
app.command()(generate.generate)
app.command()(calibrate.calibrate)
app.add_typer(attack.app, name="attack")
app.add_typer(keys.app, name="keys")


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"wmtrace {wmtrace.__version__}")
        raise typer.Exit


def main() -> None:
    # We do no linear algebra, and starting BLAS's threads costs more than a page's analysis.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # We tokenise one text at a time, and handing it to a thread pool only adds delay.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    sys.stdout = tolerant(sys.stdout)
    sys.stderr = tolerant(sys.stderr)
    # Imports create objects by the hundred thousand, and collecting over them finds nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="wmtrace")
    except WMTraceError as error:
        complain(str(error))
        raise SystemExit(BAD_INPUT) from None
    except OSError as error:
        complain(f"{error}. Check the path, its permissions and the free disk space.")
        raise SystemExit(BAD_INPUT) from None
