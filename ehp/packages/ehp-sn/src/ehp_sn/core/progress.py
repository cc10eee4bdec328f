"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TextColumn

LOG_INTERVAL_SECONDS = 10
console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def track(label: str, total: int | None, done: int = 0) -> Generator[Callable[[int, str], None]]:
    """Yields `advance(count, note)`. With no label it shows nothing."""
    if not label:
        yield lambda count, note: None
        return
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}"))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total, completed=done, note="")
        state = bar.tasks[0]
        logged = time.monotonic()

        def advance(count: int, note: str) -> None:
            nonlocal logged
            bar.update(task, advance=count, note=note)
            if not console.is_terminal and time.monotonic() - logged > LOG_INTERVAL_SECONDS:
                logged = time.monotonic()
                left = state.time_remaining
                estimate = "" if left is None else f" of {total}, about {left:.0f} s left"
                console.print(f"{label}: {state.completed:.0f}{estimate}  {note}".rstrip())

        yield advance
