"""What `clean` and `embed` share: where the rewritten text goes."""

import os
import stat
import sys
from pathlib import Path
from typing import Annotated

import typer

from wmtrace.core.errors import InputError
from wmtrace.core.files import write_atomically

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]

_PRIVATE = 0o600


def check_input(source: str, output: Path | None) -> None:
    if source == "-" and sys.stdin.isatty():
        raise InputError("there is no text. Name a file, or pipe text in.")
    if output and output.exists() and os.path.exists(source) and output.samefile(source):
        raise InputError("the output would overwrite the input. Choose another file.")


def deliver(data: bytes, output: Path | None, source: str) -> None:
    """A file keeps its permissions, and a new one takes those of its source."""
    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif output.exists() and not output.is_file():
        output.write_bytes(data)
    elif not output.parent.is_dir():
        raise InputError(f"there is no folder {output.parent}. Create it, or write elsewhere.")
    else:
        models = (path for path in (output, source) if os.path.isfile(path))
        mode = next((stat.S_IMODE(os.stat(path).st_mode) for path in models), _PRIVATE)
        write_atomically(output, data, mode=mode)
