"""Where commands write: results to standard output, errors and progress to standard error."""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wmtrace.core import progress

if TYPE_CHECKING:
    from rich.console import RenderableType

EVIDENCE_FOUND = 1
BAD_INPUT = 2


def show(*parts: "RenderableType") -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False)
    console.width = min(console.width, 100) if console.is_terminal else 100
    for part in parts:
        # A sentence that is wrapped for a file or a pipe can no longer be searched for.
        console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)


def complain(message: str) -> None:
    from wmtrace.present.terminal import inert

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
            bar.update(task, description=activity, completed=done, total=total)

        with progress.listening(update):
            yield
