"""Taking small pieces of work together, in bounded memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def in_groups(
    items: Iterable[Item], size_of: Callable[[Item], int], full: int, most: float = math.inf
) -> Iterator[list[Item]]:
    """A group ends with the item that brings its size to `full`, or its length to `most`."""
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if size >= full or len(group) >= most:
            yield group
            group = list[Item]()
            size = 0
    if group:
        yield group
