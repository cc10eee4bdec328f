"""Table formats, by suffix."""

import json
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from wmtrace.core.errors import InputError
from wmtrace.core.extras import require_extra
from wmtrace.inputs.corpus.delimited import read_delimited
from wmtrace.inputs.corpus.fields import Cells, find_field, missing_field, undecodable_line
from wmtrace.inputs.corpus.lines import is_undecodable, read_lines


def table_reader(path: Path) -> Callable[[Path, str], Cells] | None:
    return _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _read_json_lines(path: Path, field: str) -> Cells:
    for number, line in enumerate(read_lines(path), 1):
        if is_undecodable(line):
            yield number, undecodable_line(number)
        elif line.strip():
            yield number, _json_text(line, field)


def _json_text(line: str, field: str) -> str | InputError:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return InputError("the line is not valid JSON. Write one object on each line.")
    if not isinstance(row, dict):
        return InputError(f'the line is not a JSON object. Write {{"{field}": "..."}}.')
    name = find_field(row, field)
    return missing_field(field, row) if name is None else _text(row[name], field)


def _read_parquet(path: Path, field: str) -> Cells:
    require_extra("parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as table:
            if (name := find_field(table.schema_arrow.names, field)) is None:
                raise missing_field(field, table.schema_arrow.names)
            batches = table.iter_batches(256, columns=[name], use_threads=False)
            values = chain.from_iterable(batch.column(0).to_pylist() for batch in batches)
            yield from enumerate((_text(value, field) for value in values), 1)
    except pa.ArrowException:
        raise InputError("this is not a readable Parquet file. Export it again.") from None


def _text(value: object, field: str) -> str | InputError:
    if isinstance(value, str):
        return value
    return InputError(f"field {field!r} holds no text. Fill it, or name another with --field.")


_READERS = {
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".parquet": _read_parquet,
}
