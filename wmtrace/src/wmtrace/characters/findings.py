"""What the inspector finds, before it is cut down to a report."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from wmtrace.core.arrays import Ints

Spans = Ints
"""One row of start and end for each stretch of text, in order."""

NO_SPANS: Spans = np.empty((0, 2), np.int64)


class FindingClass(StrEnum):
    PAYLOAD = "payload"
    ANOMALY = "anomaly"
    LEGITIMATE = "legitimate"


def _nothing(_: str) -> str:
    return ""


@dataclass(frozen=True)
class Finding:
    kind: str
    category: FindingClass
    description: str
    spans: Spans
    payload: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict[str, Any])
    whole: bool = False
    """The spans are parts of one thing, not occurrences of it."""
    restore: Callable[[str], str] = _nothing
    """What cleaning leaves in place of a span."""


def spans_of(starts: Ints, ends: Ints) -> Spans:
    return np.column_stack((starts, ends))


def singles(positions: Ints) -> Spans:
    return spans_of(positions, positions + 1)


def listed(pairs: Iterable[tuple[int, int]]) -> Spans:
    return np.array(list(pairs), np.int64).reshape(-1, 2)


def joined(parts: list[Spans]) -> Spans:
    return np.concatenate(parts) if parts else NO_SPANS


def pairs(spans: Spans) -> Iterator[tuple[int, int]]:
    """The rows as Python integers, without holding millions of them at once."""
    for first in range(0, len(spans), 65536):
        batch = spans[first : first + 65536]
        yield from zip(batch[:, 0].tolist(), batch[:, 1].tolist(), strict=True)


def clusters(spans: Spans, *, gap: int, weights: Ints, least: int) -> Iterator[slice]:
    """Groups of spans, each within `gap` of the next, whose weights add up to `least`."""
    if weights.sum() < least:
        return
    breaks = (spans[1:, 0] - spans[:-1, 1] > gap).nonzero()[0] + 1
    bounds = np.concatenate(([0], breaks, [len(spans)]))
    for index in (np.add.reduceat(weights, bounds[:-1]) >= least).nonzero()[0].tolist():
        yield slice(int(bounds[index]), int(bounds[index + 1]))
