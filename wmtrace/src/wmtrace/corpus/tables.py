"""Table formats. Each reader yields a row's number and its text, or why it has none."""

import csv
import gzip
import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from bs4.dammit import EncodingDetector

from wmtrace.core.errors import InputError
from wmtrace.core.extras import require_extra
from wmtrace.reading import decode

MAX_ROW_CHARACTERS = 64 * 2**20
_HEADER_SEARCH_LINES = 50

Cells = Iterator[tuple[int, str | InputError]]


def table_reader(path: Path) -> Callable[[Path, str], Cells] | None:
    return _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _json_lines(path: Path, field: str) -> Cells:
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            yield number, InputError("the line is not valid JSON. Write one object on each line.")
            continue
        if not isinstance(row, dict):
            yield number, InputError(f'the line is not a JSON object. Write {{"{field}": "..."}}.')
        elif (name := _find_field(row, field)) is None:
            yield number, _no_field(field, row)
        else:
            yield number, _text(row[name], field)


def _csv(path: Path, field: str) -> Cells:
    """Rows are numbered as a spreadsheet numbers them."""
    lines = _lines(path)
    opening = list(islice(lines, _HEADER_SEARCH_LINES))
    skipped, separator, header = _find_header(opening, field)
    column = header.index(_find_field(header, field) or "")
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    # A text's own leading space is part of its first token, so it goes only if the header has one.
    padded = any(cell.startswith(" ") for cell in header[1:])
    body = chain(opening[skipped:], lines)
    rows = csv.reader(body, delimiter=separator, skipinitialspace=padded, strict=len(header) > 1)
    for number, cells in enumerate(_or_errors(rows), skipped + 1):
        if isinstance(cells, InputError):
            yield number, cells
        elif not "".join(cells).strip():
            continue
        elif len(header) == 1:  # With nothing to separate, any separator is part of the text.
            yield number, separator.join(cells)
        elif len(cells) <= column or any(cells[len(header) :]):
            yield (
                number,
                InputError(
                    f"the row has {len(cells)} cells and the header {len(header)}. "
                    f"Put quotes around text that contains {separator!r}."
                ),
            )
        else:
            yield number, cells[column]


def _parquet(path: Path, field: str) -> Cells:
    require_extra("parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as table:
            if (name := _find_field(table.schema_arrow.names, field)) is None:
                raise _no_field(field, table.schema_arrow.names)
            batches = table.iter_batches(256, columns=[name], use_threads=False)
            values = chain.from_iterable(batch.column(0).to_pylist() for batch in batches)
            yield from enumerate((_text(value, field) for value in values), 1)
    except pa.ArrowException:
        raise InputError("this is not a readable Parquet file. Export it again.") from None


_READERS = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".csv": _csv,
    ".tsv": _csv,
    ".parquet": _parquet,
}


def _lines(path: Path) -> Iterator[str]:
    """Decoded one by one, so that a damaged line cannot change how the others are read."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        opening = stream.read(4)
        rest, marked = EncodingDetector.strip_byte_order_mark(opening)
        stream.seek(len(opening) - len(rest))
        errors = "replace" if marked else "surrogateescape"
        text = io.TextIOWrapper(stream, marked or "utf-8", errors, newline="")
        while line := text.readline(MAX_ROW_CHARACTERS):
            if len(line) == MAX_ROW_CHARACTERS:
                raise InputError(f"a line is over {MAX_ROW_CHARACTERS:,} characters. Split it.")
            try:
                line.encode()
            except UnicodeEncodeError:
                line = decode(line.encode(errors=errors).replace(b"\0", b"")).text
            yield line


def _find_header(lines: list[str], field: str) -> tuple[int, str, list[str]]:
    """The lines up to and including the header, its separator, and its cells."""
    for count, line in enumerate(lines, 1):
        for separator in ",;\t|":
            cells = next(_or_errors(csv.reader([line], delimiter=separator)), None)
            if isinstance(cells, list) and _find_field(cells, field):
                return count, separator, cells
    raise _no_field(field, lines[0].strip().split(",") if lines else [])


def _or_errors(rows: Iterator[list[str]]) -> Iterator[list[str] | InputError]:
    while True:
        try:
            yield from rows
            return
        except csv.Error as error:
            yield InputError(f"the row is not valid CSV ({error}). Check its quotes.")


def _find_field(names: Iterable[str], field: str) -> str | None:
    alike = [name for name in names if name.strip().casefold() == field.casefold()]
    return field if field in alike else alike[0] if len(alike) == 1 else None


def _no_field(field: str, names: Iterable[str]) -> InputError:
    present = ", ".join(repr(name[:30]) for name in islice(names, 8)) or "none"
    return InputError(f"there is no field {field!r} (there are: {present}). Name one with --field.")


def _text(value: object, field: str) -> str | InputError:
    if isinstance(value, str):
        return value
    return InputError(f"field {field!r} holds no text. Fill it, or name another with --field.")
