"""CSV and TSV. A misplaced quote costs at most its own row."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from wmtrace.core.errors import InputError
from wmtrace.inputs.corpus.fields import Cells, find_field, missing_field, undecodable_line
from wmtrace.inputs.corpus.lines import MAX_ROW_CHARACTERS, is_undecodable, read_lines
from wmtrace.inputs.reading import NothingToTestError, refuse_keyring

_HEADER_SEARCH_LINES = 50
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]

    def parse(self, lines: Iterator[str]) -> Iterator[list[str]]:
        # A leading space is part of a text's first token, so it goes only if the header has one.
        padded = any(name.startswith(" ") for name in self.names[1:])
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=padded, strict=True)

    def split(self, line: str) -> list[str]:
        """The cells of a line whose quotes are ordinary characters."""
        return line.rstrip("\r\n").split(self.separator)


class _Record(NamedTuple):
    line: int
    cells: list[str] | None
    """None if its quotes leave them unknown."""


def read_delimited(path: Path, field: str) -> Cells:
    """Rows are numbered as a spreadsheet numbers them."""
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    lines = read_lines(path)
    opening = list(islice(lines, _HEADER_SEARCH_LINES))
    if not opening:
        raise NothingToTestError("the table is empty. Export it again.")
    refuse_keyring("".join(opening))
    header = _find_header(opening, field)
    column = header.names.index(find_field(header.names, field) or "")
    records = _records(chain(opening[header.line :], lines), header)
    for number, record in enumerate(records, header.line + 1):
        if record.cells is None or "".join(record.cells).strip():
            yield number, _text(record, header, column)


def _find_header(lines: list[str], field: str) -> _Header:
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            names = next(csv.reader([line], delimiter=separator))
            if find_field(names, field):
                return _Header(number, separator if len(names) > 1 else _NO_SEPARATOR, names)
    first = lines[0].strip()
    raise missing_field(
        field, next(csv.reader([first], delimiter=max(_SEPARATORS, key=first.count)))
    )


def _records(lines: Iterator[str], header: _Header) -> Iterator[_Record]:
    """A quote that runs over lines and proves misplaced gives those lines back as rows."""
    number = header.line + 1
    taken: list[str] = []
    given_back: list[str] = []

    def feed() -> Iterator[str]:
        for line in chain(given_back, lines):
            taken.append(line)
            yield line

    parser = header.parse(feed())
    while True:
        try:
            cells = next(parser)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is not None and not _are_whole_rows(taken, header):
            yield _Record(number, cells)
            number += len(taken)
        else:
            # The line at which the fault showed may itself begin a sound row of several lines.
            given_back = [taken.pop()] if len(taken) > 1 else []
            parser = header.parse(feed())
            for line in taken:
                yield _Record(number, _cells_of_one_line(line, header))
                number += 1
        taken.clear()


def _are_whole_rows(lines: list[str], header: _Header) -> bool:
    """Most TSV has no quoting, so the quotes of two different rows can pair up by accident."""
    if len(lines) < 2 or header.separator != "\t":
        return False
    rows = (header.split(line) for line in lines if line.strip())
    return all(len(cells) == len(header.names) and cells[0] for cells in rows)


def _cells_of_one_line(line: str, header: _Header) -> list[str] | None:
    try:
        return next(header.parse(iter([line])))
    except csv.Error:
        # Prose is full of commas, but a tab, or a table of one column, leaves no doubt.
        return header.split(line) if header.separator in ("\t", _NO_SEPARATOR) else None


def _text(record: _Record, header: _Header, column: int) -> str | InputError:
    cells = record.cells
    if cells is None:
        return InputError(
            f"a quote on line {record.line} is not closed where its cell ends. Close it, and "
            "double any quote inside the cell."
        )
    if len(cells) <= column or any(cells[len(header.names) :]):
        return InputError(
            f"line {record.line} has {len(cells)} cells and the header {len(header.names)}. "
            f"Put quotes around text that contains {header.separator!r}."
        )
    return undecodable_line(record.line) if is_undecodable(cells[column]) else cells[column]
