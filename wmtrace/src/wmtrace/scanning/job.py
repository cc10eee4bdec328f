"""What a worker does, the same on one machine and on a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from wmtrace.analysis import analyze_documents, secret_mask
from wmtrace.core.errors import InputError
from wmtrace.core.grouping import in_groups
from wmtrace.inputs.corpus import Row
from wmtrace.inputs.documents import Document
from wmtrace.inputs.folders import holds_no_text
from wmtrace.keyring import Keyring
from wmtrace.present.records import error_record, json_line, record

# Enough work to hide the cost of handing it over, and little enough to lose to a kill.
_BATCH_ROWS = 100
_BATCH_CHARACTERS = 500_000
_ANALYSED_TOGETHER = 100_000


class _Opened(NamedTuple):
    source: str
    content: Document | InputError


@dataclass(frozen=True, kw_only=True)
class ScanJob:
    keyring: Keyring | None
    alpha: float
    field: str
    fdr: float
    untested_keys: dict[str, str]
    """Why each key that cannot be tested on this machine cannot."""

    def lines(self, rows: Iterable[Row]) -> bytes:
        groups = in_groups(map(_open, rows), _characters, _ANALYSED_TOGETHER)
        records = (each for group in groups for each in self._records(group))
        return "".join(f"{json_line(each)}\n" for each in records).encode()

    def _records(self, group: list[_Opened]) -> list[dict[str, Any]]:
        documents = [content for _, content in group if isinstance(content, Document)]
        results = iter(analyze_documents(documents, self.keyring, self.alpha))
        return [
            record(source, next(results))
            if isinstance(content, Document)
            else self._failure(source, content)
            for source, content in group
        ]

    def _failure(self, source: str, error: InputError) -> dict[str, Any]:
        failure = error_record(source, secret_mask(self.keyring).text(str(error)))
        return failure | {"skipped": True} if holds_no_text(source, error) else failure


def _open(row: Row) -> _Opened:
    try:
        return _Opened(row.source, row.document())
    except InputError as error:
        return _Opened(row.source, error.with_traceback(None))


def _characters(opened: _Opened) -> int:
    return len(opened.content.text) if isinstance(opened.content, Document) else 0


def in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    def size(row: Row) -> int:
        return 0 if isinstance(row.content, InputError) else len(row.content)

    return in_groups(rows, size, _BATCH_CHARACTERS, _BATCH_ROWS)
