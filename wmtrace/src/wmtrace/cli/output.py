"""Where commands write: results to standard output, errors and progress to standard error."""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wmtrace.core import progress
from wmtrace.present.records import error_record, json_line

if TYPE_CHECKING:
    from rich.console import RenderableType

EVIDENCE_FOUND = 1
BAD_INPUT = 2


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


def report_failure(source: str, error: Exception, skipped: bool, as_json: bool) -> None:
    if skipped:
        complain(f"{source}: skipped, as {str(error).partition('. ')[0]}.")
        return
    complain(f"{source}: {error}")
    if as_json:
        print(json_line(error_record(source, str(error))), flush=True)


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
