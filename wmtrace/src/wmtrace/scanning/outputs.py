"""A scan's output file: JSON Lines as they were written, or one flat row for each document."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, get_args

from wmtrace.core.evidence import Decision
from wmtrace.core.extras import require_extra
from wmtrace.present.records import SCHEMA_VERSION
from wmtrace.present.text import printable
from wmtrace.scanning.summary import Record, strongest_test

_LONGEST_PAYLOAD = 1000
_RECORD_OPENING = re.compile(rb'\{"schema_version": \d+, "source": "')


class FlatRow(NamedTuple):
    source: str
    decision: str | None = None
    key_id: str | None = None
    dialect: str | None = None
    key_decision: str | None = None
    grade: str | None = None
    usable_tokens: int | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    fdr_discovery: bool | None = None
    passages: int | None = None
    hidden_payloads: int | None = None
    first_payload: str | None = None
    does_not_support: str | None = None
    error: str | None = None
    schema_version: int | None = SCHEMA_VERSION


def flatten(records: Iterable[Record], fdr_threshold: float) -> Iterator[FlatRow]:
    for record in records:
        row = FlatRow(record["source"], error=record.get("error"))
        test = strongest_test(record)
        if test:
            row = _with_test(row, test, fdr_threshold)
        if record["bundles"]:
            row = _with_verdict(row, record["bundles"], test)
        yield FlatRow._make(
            printable(cell, keep="") if isinstance(cell, str) else cell for cell in row
        )


def write_csv(rows: Iterable[FlatRow], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        # Quoted, so that a spreadsheet that splits on semicolons cannot find a formula inside.
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(FlatRow._fields)
        writer.writerows(map(_not_a_formula, row) for row in rows)


def write_parquet(rows: Iterable[FlatRow], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: "string", int: "int64", float: "double", bool: "bool"}
    schema = pa.schema(
        (name, types[(get_args(annotation) or [annotation])[0]])
        for name, annotation in FlatRow.__annotations__.items()
    )
    remaining = (row._asdict() for row in rows)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(remaining, 10_000)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def is_scan_output(path: Path) -> bool:
    """By content. A table to which someone has added a column is theirs, and no longer ours."""
    with path.open("rb") as stream:
        opening = stream.readline(1000)
    if opening.startswith(b"PAR1"):
        return _parquet_columns(path) == FlatRow._fields
    header = ",".join(f'"{name}"' for name in FlatRow._fields)
    return opening.rstrip() == header.encode() or bool(_RECORD_OPENING.match(opening))


def _parquet_columns(path: Path) -> tuple[str, ...]:
    require_extra("parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return tuple(pq.read_schema(path).names)
    except pa.ArrowException:
        return ()


def _with_test(row: FlatRow, test: Record, fdr_threshold: float) -> FlatRow:
    result = test["result"]
    decision = test["verdict"]["decision"]
    return row._replace(
        key_id=test["detector"]["key_id"],
        dialect=test["detector"]["name"],
        key_decision=decision,
        grade=test["verdict"]["grade"],
        usable_tokens=result["usable_tokens"],
        p_value=result["p_value"],
        adjusted_p_value=result["adjusted_p_value"],
        fdr_discovery=decision != Decision.ABSTAIN and result["adjusted_p_value"] <= fdr_threshold,
        passages=len(result["spans"]),
    )


def _with_verdict(row: FlatRow, bundles: list[Record], test: Record | None) -> FlatRow:
    found = [each for each in bundles if each["verdict"]["decision"] == Decision.EVIDENCE]
    deciding = found or [test or bundles[0]]
    limits = (line for each in deciding for line in each["scope"]["does_not_support"])
    findings = (each for bundle in bundles for each in bundle["result"].get("findings", ()))
    payloads = [each["payload"] for each in findings if each["class"] == "payload"]
    return row._replace(
        decision=deciding[0]["verdict"]["decision"],
        does_not_support=" ".join(dict.fromkeys(limits)),
        hidden_payloads=len(payloads),
        first_payload=next((each[:_LONGEST_PAYLOAD] for each in payloads if each), None),
    )


def _not_a_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
