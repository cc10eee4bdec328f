"""The `ehp-sn` command."""

import gc
import itertools
import sys
from collections.abc import Sequence

from typer import Abort, Typer, TyperException

from ehp_sn.cli.analyze import analyze
from ehp_sn.cli.data import data, tasks
from ehp_sn.cli.evaluate import evaluate
from ehp_sn.cli.output import print_error
from ehp_sn.cli.report import report
from ehp_sn.cli.train import train
from ehp_sn.cli.workflows import workflows
from ehp_sn.core.progress import console
from ehp_sn.errors import EXIT_CODES, EhpError

_INTERRUPTED = "Stopped. Finished artifacts and the last checkpoint are kept."

app = Typer(
    help="Train and analyse models reproducibly. Start with: ehp-sn reproduce NAME",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(workflows)
app.add_typer(data, name="data")
app.add_typer(tasks, name="tasks")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")
app.add_typer(analyze, name="analyze")
app.add_typer(report, name="report")


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        # By default, Python searches PyTorch's and Matplotlib's many objects for garbage too often.
        gc.set_threshold(20_000)
    as_json = "--format=json" in arguments or ("--format", "json") in itertools.pairwise(arguments)
    try:
        # Typer turns Ctrl-C into this exit code.
        if app(arguments, "ehp-sn", standalone_mode=False) != EXIT_CODES["interrupted"]:
            return 0
        failure = EhpError("interrupted", _INTERRUPTED)
    except (KeyboardInterrupt, Abort):
        failure = EhpError("interrupted", _INTERRUPTED)
    except TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        if message.startswith("Usage:"):
            print(message)
            return EXIT_CODES["usage"]
        failure = EhpError("usage", f"{message} See --help.")
    except Exception as error:
        if "--debug" in arguments:
            raise
        unexpected = EhpError("internal", f"{error!r}. Add --debug to see where.")
        failure = error if isinstance(error, EhpError) else unexpected
    finally:
        console.quiet = False
    print_error(failure, as_json)
    return failure.exit_code
