"""The `typebench` command. Handlers import what they need, so that `--help` is quick."""

import io
import os
import signal
import sys
from typing import Annotated

import typer

import typebench
from typebench.cli import ab, compare, investigate, report, suite
from typebench.cli.output import reports_errors

app = typer.Typer(
    help="Benchmark Python type checkers, with proof that they did the same work.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(reports_errors(compare.compare))
app.command()(reports_errors(investigate.diagnostics))
app.command()(reports_errors(investigate.profile))
app.command()(reports_errors(ab.ab))
app.command()(reports_errors(ab.bisect))
app.command()(reports_errors(suite.suite))
app.command()(reports_errors(suite.merge))
app.command()(reports_errors(report.report))
app.command()(reports_errors(investigate.stage))
app.command()(reports_errors(compare.run))
app.command()(reports_errors(compare.doctor))


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"typebench {typebench.__version__}")
        raise typer.Exit


def main() -> None:
    if os.name != "posix":
        raise SystemExit("typebench needs Linux or macOS. On Windows, run it under WSL.")
    # BLAS's idle threads would spin beside a timed run, and we do no linear algebra.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A cancelled CI job is treated as Ctrl-C: checkers are killed and results are kept.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    app(prog_name="typebench")
