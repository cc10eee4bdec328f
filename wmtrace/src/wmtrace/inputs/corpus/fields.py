"""Finding the field that holds a row's text."""

from collections.abc import Iterable, Iterator
from itertools import islice

from wmtrace.core.errors import InputError

_LONGEST_NAME = 30

Cells = Iterator[tuple[int, str | InputError]]
"""What a table's reader yields: each row's number, and its text or why it has none."""


def find_field(names: Iterable[str], field: str) -> str | None:
    alike = [name for name in names if name.strip().casefold() == field.casefold()]
    if field in alike:
        return field
    return alike[0] if len(alike) == 1 else None


def missing_field(field: str, names: Iterable[str]) -> InputError:
    # Whole names only: a file without a header may begin with a secret, and a piece of one
    # could no longer be recognised and masked.
    short = (repr(name) for name in names if len(name) <= _LONGEST_NAME)
    present = ", ".join(islice(short, 8)) or "none"
    return InputError(f"there is no field {field!r} (there are: {present}). Name one with --field.")


def undecodable_line(number: int) -> InputError:
    return InputError(
        f"line {number} is not in the encoding of the rest of the file. Save it all as UTF-8."
    )
