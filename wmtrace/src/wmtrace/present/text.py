"""Terminal building blocks. Users' strings reach Rich only through `inert`."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

# Left open by a cut or by design, these would reorder the words that follow the quotation.
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def inert(text: str, style: str = "") -> Text:
    """Text that is neither markup nor a terminal command, with the unprintable spelt out."""
    return Text(printable(text, keep=""), style)


def printable(text: str, keep: str = "\n\t") -> str:
    """Controls and unexplained invisible characters are spelt out. What a script needs stays."""
    if text.isprintable():
        return text
    ordinary = () if text.isascii() else _ordinary_positions(text)
    return "".join(
        c if c.isprintable() or c in keep or position in ordinary else ascii(c)[1:-1]
        for position, c in enumerate(text)
    )


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def sentence(*clauses: str) -> str:
    """Empty clauses are left out."""
    text = "; ".join(filter(None, clauses)).removesuffix(".")
    stop = "" if text.endswith(('."', '!"', '?"')) else "."
    return f"{text[:1].upper()}{text[1:]}{stop}"


def plain_table(headings: Sequence[str], *, right: Iterable[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    return table


def _ordinary_positions(text: str) -> set[int]:
    """Of spaces, of characters newer than Python's tables, and of invisibles with a use there."""
    import regex

    from wmtrace.characters.survey import explain_block
    from wmtrace.characters.unicode.blocks import blocks
    from wmtrace.characters.unicode.tables import INVISIBLE

    visible = r"[^\p{Cc}\p{Cs}\p{Co}\p{Cn}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]"
    ordinary = {match.start() for match in regex.finditer(visible, text)}
    for block in blocks(text):
        if block.present & INVISIBLE:
            positions, uses, _ = explain_block(block)
            ordinary.update((positions[uses > 0] + block.start).tolist())
    return {position for position in ordinary if text[position] not in _REORDERING}
