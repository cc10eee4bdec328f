"""Where commands write: results to standard output, errors and progress to standard error."""

import io
import sys
from collections.abc import Generator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from wmtrace.core import progress

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from rich.console import RenderableType

EVIDENCE_FOUND = 1
BAD_INPUT = 2


class _PipeOutput(io.FileIO):
    """Discards what is written once the reader has left, as `head` does."""

    reader_left = False

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            self.reader_left = True
            return memoryview(data).nbytes


def tolerant(stream: TextIO) -> TextIO:
    """A stream on which neither a closed pipe nor an unwritable character ends the command."""
    if stream.isatty() and isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
        return stream
    buffer = io.BufferedWriter(_PipeOutput(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)


def reader_left() -> bool:
    return getattr(getattr(sys.stdout.buffer, "raw", None), "reader_left", False)


def show(*parts: "RenderableType", stderr: bool = False) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, stderr=stderr)
    console.width = min(console.width, 100) if console.is_terminal else 100
    for part in parts:
        # A sentence that is wrapped for a file or a pipe can no longer be searched for.
        console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)


def complain(message: str) -> None:
    from wmtrace.present.text import inert

    print(f"wmtrace: {inert(message).plain}", file=sys.stderr)


@contextmanager
def progress_bar(activity: str) -> Generator[None]:
    """A bar that follows the library's progress reports, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(activity, total=None)

        def update(activity: str, done: int, total: int) -> None:
            bar.update(task, description=activity, completed=done, total=total or None)

        with progress.listening(update):
            yield
