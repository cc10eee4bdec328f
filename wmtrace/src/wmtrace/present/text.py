"""Terminal building blocks. Users' strings reach Rich only through `inert`."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text


def inert(text: str, style: str = "") -> Text:
    """Text that is neither markup nor a terminal command, with the unprintable spelt out."""
    return Text(printable(text, keep=""), style)


def printable(text: str, keep: str = "\n\t") -> str:
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def plain_table(headings: Sequence[str], *, right: Iterable[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    return table
