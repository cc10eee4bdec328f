"""What a worker does, the same on one machine and on a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from wmtrace.analysis import analyze_document, secret_mask
from wmtrace.core.errors import InputError
from wmtrace.inputs.corpus import Row
from wmtrace.inputs.folders import holds_no_text
from wmtrace.keyring import Keyring
from wmtrace.present.records import error_record, json_line, record

# Enough work to hide the cost of handing it over, and little enough to lose to a kill.
_BATCH_ROWS = 100
_BATCH_CHARACTERS = 500_000


@dataclass(frozen=True, kw_only=True)
class ScanJob:
    keyring: Keyring | None
    alpha: float
    field: str
    fdr: float
    untested_keys: dict[str, str]
    """Why each key that cannot be tested on this machine cannot."""

    def lines(self, rows: Iterable[Row]) -> bytes:
        return "".join(f"{json_line(self._record(row))}\n" for row in rows).encode()

    def _record(self, row: Row) -> dict[str, Any]:
        try:
            bundles = analyze_document(row.document(), keyring=self.keyring, alpha=self.alpha)
        except InputError as error:
            failure = error_record(row.source, secret_mask(self.keyring).text(str(error)))
            skipped = holds_no_text(row.source, error)
            return failure | {"skipped": True} if skipped else failure
        return record(row.source, bundles)


def in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += 0 if isinstance(row.content, InputError) else len(row.content)
        if len(batch) >= _BATCH_ROWS or size >= _BATCH_CHARACTERS:
            yield batch
            batch = list[Row]()
            size = 0
    if batch:
        yield batch
