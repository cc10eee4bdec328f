"""CSV and Parquet outputs: one row for each document."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from wmtrace.core.evidence import Decision
from wmtrace.present.records import SCHEMA_VERSION
from wmtrace.present.text import printable
from wmtrace.scanning.summary import Record, strongest_test

COLUMNS = {
    "source": "string",
    "decision": "string",
    "key_id": "string",
    "dialect": "string",
    "key_decision": "string",
    "grade": "string",
    "usable_tokens": "int64",
    "p_value": "double",
    "adjusted_p_value": "double",
    "fdr_discovery": "bool",
    "passages": "int64",
    "hidden_payloads": "int64",
    "first_payload": "string",
    "does_not_support": "string",
    "error": "string",
    "schema_version": "int64",
}
_LONGEST_PAYLOAD = 1000


def flatten(records: Iterable[Record], fdr_threshold: float) -> Iterator[dict[str, Any]]:
    for record in records:
        bundles = record["bundles"]
        row: dict[str, Any] = dict.fromkeys(COLUMNS)
        row |= {
            "source": record["source"],
            "error": record.get("error"),
            "schema_version": SCHEMA_VERSION,
        }
        test = strongest_test(record)
        if test:
            result, verdict = test["result"], test["verdict"]
            row |= {name: result[name] for name in ("usable_tokens", "p_value", "adjusted_p_value")}
            row |= {"key_id": test["detector"]["key_id"], "dialect": test["detector"]["name"]}
            row |= {"key_decision": verdict["decision"], "grade": verdict["grade"]}
            row["passages"] = len(result["spans"])
            tested = verdict["decision"] != Decision.ABSTAIN
            row["fdr_discovery"] = tested and result["adjusted_p_value"] <= fdr_threshold
        if bundles:
            found = [each for each in bundles if each["verdict"]["decision"] == Decision.EVIDENCE]
            deciding = found or [test or bundles[0]]
            row["decision"] = deciding[0]["verdict"]["decision"]
            limits = (line for each in deciding for line in each["scope"]["does_not_support"])
            row["does_not_support"] = " ".join(dict.fromkeys(limits))
            findings = (each for bundle in bundles for each in bundle["result"].get("findings", ()))
            payloads = [each["payload"] for each in findings if each["class"] == "payload"]
            row["hidden_payloads"] = len(payloads)
            row["first_payload"] = next(
                (each[:_LONGEST_PAYLOAD] for each in payloads if each), None
            )
        yield {
            name: printable(cell, keep="") if isinstance(cell, str) else cell
            for name, cell in row.items()
        }


def write_csv(rows: Iterable[dict[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        # Quoted, so that a spreadsheet that splits on semicolons cannot find a formula inside.
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        writer.writerows(map(_not_a_formula, row.values()) for row in rows)


def write_parquet(rows: Iterable[dict[str, Any]], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, remaining = pa.schema(COLUMNS.items()), iter(rows)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(remaining, 10_000)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _not_a_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
