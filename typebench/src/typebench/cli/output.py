"""Progress and errors go to standard error, and results to standard output."""

import functools
import sys
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec

import typer

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_LOG_EVERY_S = 10
_WIDTH_OF_A_LOG = 130
P = ParamSpec("P")


def console() -> "Console":
    from rich.console import Console

    return Console(highlight=False, width=None if sys.stdout.isatty() else _WIDTH_OF_A_LOG)


class TerminalProgress(Progress):
    """Has no spinner, because a refreshing thread would compete with the timed run."""

    def __init__(self) -> None:
        self._last_logged = time.monotonic()

    def note(self, text: str) -> None:
        self._write(text, "\n")

    def step(self, text: str) -> None:
        if sys.stderr.isatty():
            self._write(" ".join(text.split())[: console().width - 1], "")
        elif time.monotonic() - self._last_logged > _LOG_EVERY_S:
            self._last_logged = time.monotonic()
            self.note(text)

    def clear(self) -> None:
        self._write("", "")

    def _write(self, text: str, end: str) -> None:
        from typebench.present.text import printable

        erase = "\r\x1b[K" if sys.stderr.isatty() else ""
        print(erase + printable(text), end=end, file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Generator[TerminalProgress]:
    progress = TerminalProgress()
    try:
        yield progress
    finally:
        progress.clear()


def tell(text: str) -> None:
    TerminalProgress().note(text)


@contextmanager
def keeping_results(output: Path, advice: str = "") -> Generator[None]:
    """On Ctrl-C, show what was saved."""
    before = output.stat().st_mtime_ns if output.exists() else None
    try:
        yield
    except KeyboardInterrupt:
        from typebench.contracts.storage import load_results
        from typebench.present.terminal import show_results

        if output.exists() and output.stat().st_mtime_ns != before:
            show_results(console(), load_results(output))
            tell(f"What had finished is in {output}. {advice}".strip())
        raise


def reports_errors(handler: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(handler)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            return handler(*args, **kwargs)
        except TypebenchError as error:
            message, status = f"Error: {error}", BAD_INPUT
        except OSError as error:
            advice = "Check the path, its permissions and the free disk space."
            message, status = f"Error: {error}. {advice}", BAD_INPUT
        except KeyboardInterrupt:
            message, status = "Interrupted.", INTERRUPTED
        tell(message)
        raise typer.Exit(status)

    return guarded
