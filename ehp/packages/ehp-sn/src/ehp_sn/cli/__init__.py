"""The `ehp-sn` command."""

import itertools
import sys
from collections.abc import Sequence

from typer import Abort, TyperException

from ehp_sn.cli.commands import app
from ehp_sn.cli.output import print_error
from ehp_sn.errors import EXIT_CODES, EhpError

_INTERRUPTED = "Stopped. Finished artifacts and the last checkpoint are kept."


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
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
    print_error(failure, as_json)
    return failure.exit_code
