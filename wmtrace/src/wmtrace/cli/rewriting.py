"""What `clean` and `embed` share: where the rewritten text goes."""

import os
import stat
import sys
from pathlib import Path
from typing import Annotated

import typer

from wmtrace.core.errors import InputError
from wmtrace.core.files import rewrite, write_atomically

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]

_PRIVATE = 0o600
_BINARY_DOCUMENTS = (b"PK\3\4", b"%PDF-")


def check_paths(source: str, output: Path | None) -> None:
    from wmtrace.inputs.overwriting import check_output

    if source == "-" and sys.stdin.isatty():
        raise InputError("there is no text. Name a file, or pipe text in.")
    if output:
        check_output(output, [source])


def deliver(data: bytes, output: Path | None, source: str) -> None:
    """A file keeps its permissions, and a new one takes those of its source."""
    if output is None and sys.stdout.isatty() and data.startswith(_BINARY_DOCUMENTS):
        raise InputError("the result is not text, so it cannot be shown. Give --output FILE.")
    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif output.is_file():
        rewrite(output, data)
    else:
        mode = stat.S_IMODE(os.stat(source).st_mode) if os.path.isfile(source) else _PRIVATE
        write_atomically(output, data, mode=mode)
