"""Figures during training. They are drawn from copies, in a thread that training never awaits."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import Self

from ehp_sn.figures.pipeline import render_figure
from ehp_sn.figures.sinks import FigureSink
from ehp_sn.figures.snapshot import FigureSnapshot
from ehp_sn.figures.spec import FigureSpec


@dataclass(frozen=True)
class FigureSchedule:
    """Draw every `every_steps` updates, or never if 0. A full queue drops its oldest snapshot."""

    every_steps: int
    max_snapshots: int = 2
    max_bytes: int = 64 << 20

    def due(self, step: int) -> bool:
        return self.every_steps > 0 and step % self.every_steps == 0


class FigureTelemetrySnapshot(FigureSnapshot):
    """A run so far, waiting in the queue to be drawn."""

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


class Telemetry:
    """Leaving the `with` block draws what is still queued, then stops the thread."""

    def __init__(self, spec: FigureSpec, schedule: FigureSchedule, sink: FigureSink) -> None:
        self.spec = spec
        self.schedule = schedule
        self.sink = sink
        self.dropped = 0
        self.failures: list[str] = []
        self._queue: deque[FigureTelemetrySnapshot] = deque()
        self._changed = threading.Condition()
        self._closing = False
        self._thread = threading.Thread(target=self._work, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def offer(self, snapshot: FigureTelemetrySnapshot) -> None:
        with self._changed:
            self._queue.append(snapshot)
            while (
                len(self._queue) > self.schedule.max_snapshots
                or sum(queued.size_bytes for queued in self._queue) > self.schedule.max_bytes
            ):
                self._queue.popleft()
                self.dropped += 1
            self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closing)
                if not self._queue:
                    return
                snapshot = self._queue.popleft()
            try:
                self.sink.deliver(render_figure(self.spec, snapshot))
            except Exception as error:
                self.failures.append(repr(error))
