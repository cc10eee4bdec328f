"""Figures during training. They are drawn from copies, in a thread that training never awaits."""

import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ehp_sn.errors import require
from ehp_sn.figures.pipeline import frozen, render_figure
from ehp_sn.figures.sinks import FigureSink
from ehp_sn.figures.spec import FigureSpec
from ehp_sn.identity import Array, array_digest, digest


@dataclass(frozen=True)
class FigureSchedule:
    """Draw every `every_steps` updates, or never if 0. A full queue drops its oldest snapshot."""

    every_steps: int
    max_snapshots: int = 2
    max_bytes: int = 64 << 20

    def due(self, step: int) -> bool:
        return self.every_steps > 0 and step % self.every_steps == 0


@dataclass(frozen=True)
class FigureTelemetrySnapshot:
    """Read-only copies of arrays. It holds no model, optimiser, sampler or generator."""

    kind: str
    definition: str
    fingerprint: str
    attributes: Mapping[str, Any]
    arrays: Mapping[str, Array]

    @classmethod
    def of(
        cls,
        definition: str,
        attributes: Mapping[str, Any],
        arrays: Mapping[str, Array],
        kind: str = "run",
    ) -> Self:
        plain = all(isinstance(array, np.ndarray) for array in arrays.values())
        require(plain, "A snapshot takes NumPy arrays. Detach and convert tensors first.")
        held = frozen(attributes)
        content = [definition, attributes, {name: array_digest(a) for name, a in arrays.items()}]
        return cls(kind, definition, digest(content), held, frozen(arrays))

    @property
    def array_names(self) -> list[str]:
        return list(self.arrays)

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    def array(self, name: str) -> Array:
        return self.arrays[name]


class Telemetry:
    """Leaving the `with` block draws what is still queued, then stops the thread."""

    def __init__(self, spec: FigureSpec, schedule: FigureSchedule, sink: FigureSink) -> None:
        self.spec, self.schedule, self.sink = spec, schedule, sink
        self.dropped = 0
        self.failures: list[str] = []
        self._queue: deque[FigureTelemetrySnapshot] = deque()
        self._changed, self._closing = threading.Condition(), False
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
