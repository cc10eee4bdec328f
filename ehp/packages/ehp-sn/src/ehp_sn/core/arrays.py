"""Named NumPy arrays whose first axis is the record."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]


def take(arrays: Arrays, rows: Array | slice | int) -> Arrays:
    return {name: array[rows] for name, array in arrays.items()}


def under(arrays: Arrays, folder: str) -> Arrays:
    """The arrays named `folder`/NAME, by NAME."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
