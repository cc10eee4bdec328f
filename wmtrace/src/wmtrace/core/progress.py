"""Progress reports from long work. The library is silent unless a caller listens."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]
"""Called with what is being done, how much is done, and how much there is."""

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def listening(listener: Listener) -> Generator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def is_heard() -> bool:
    return _listener.get() is not None


def report(activity: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(activity, done, total)


def batches(total: int, size: int, activity: str) -> Iterator[slice]:
    """Slices that cover `total` items, reporting progress before each."""
    for start in range(0, total, size):
        report(activity, start, total)
        yield slice(start, start + size)
