"""A scan's state on disk, beside its output.

OUTPUT.scan says what is being scanned, and later holds the summary. OUTPUT.partial holds one
JSON line for each finished row, in order. OUTPUT itself appears only when it is complete.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

from pydantic import BaseModel

from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.core.files import write_atomically
from wmtrace.inputs.overwriting import OutputKind, check_output
from wmtrace.keyring import demo_keyring
from wmtrace.keyring.identity import key_identity
from wmtrace.scanning.job import ScanJob
from wmtrace.scanning.outputs import is_scan_output
from wmtrace.scanning.summary import Record, ScanSummary

_SYNC_SECONDS = 5
_RESTART = "Choose another --output, or pass --restart to discard it."


class _State(BaseModel):
    format: Literal[1]
    salt: str
    identity: dict[str, Any]
    summary: dict[str, Any] | None = None

    @property
    def read_nothing(self) -> bool:
        """As with a wrong field. There is then nothing to lose."""
        summary = self.summary or {}
        return "documents" in summary and summary.get("errors") == summary["documents"]


class Finished(NamedTuple):
    rows: int
    last_source: str | None


class Journal:
    def __init__(self, output: Path) -> None:
        self.output = output
        self.state = output.with_name(f"{output.name}.scan")
        self.partial = output.with_name(f"{output.name}.partial")
        self.lock = output.with_name(f"{output.name}.lock")
        self._saved = _State(format=1, salt=os.urandom(16).hex(), identity={})

    @property
    def files(self) -> tuple[Path, ...]:
        return self.output, self.state, self.partial, self.lock

    def check_replaceable(self, inputs: Sequence[str | os.PathLike[str]] = ()) -> None:
        check_output(self.output, inputs, OutputKind("scan", is_scan_output))
        for path in (self.state, self.partial, self.lock):
            check_output(path, inputs, OutputKind("scan's state", _is_state))

    def open(self, files: Sequence[Path], job: ScanJob, *, restart: bool) -> None:
        """Begin, or confirm that what is on disk is this very scan."""
        earlier = None if restart else self._read_state()
        if earlier and earlier.read_nothing:
            earlier = None
        salt = (earlier or self._saved).salt
        identity = {
            "inputs": _digest_files(files),
            "keys": _digest_keys(job, salt),
            "settings": {"alpha": job.alpha, "field": job.field, "fdr": job.fdr},
            "untested keys": sorted(job.untested_keys) or None,
        }
        if earlier is None:
            self.partial.unlink(missing_ok=True)
            self._save(self._saved.model_copy(update={"identity": identity}))
        elif changed := [part for part in identity if identity[part] != earlier.identity.get(part)]:
            raise InputError(
                f"{self.output} belongs to a scan with other {' and '.join(changed)}. {_RESTART}"
            )
        else:
            self._saved = earlier

    @property
    def summary(self) -> ScanSummary | None:
        """Present once the output is complete."""
        finished = self.output.exists() and not self.partial.exists()
        if not (finished and self._saved.summary):
            return None
        added_since: dict[str, object] = {
            "skipped": 0,
            "untested_keys": {},
            "near_copies": None,
            "weak_misses": None,
            "partly_read": None,
            "concealed": None,
        }
        return cast(ScanSummary, {**added_since, **self._saved.summary})

    def finish(self, summary: ScanSummary) -> None:
        self._save(self._saved.model_copy(update={"summary": summary}))

    def recover(self) -> Finished:
        """The rows that are done, after cutting off a line that a crash left torn."""
        rows = size = 0
        last = None
        with self.partial.open("a+b") as stream:
            stream.seek(0)
            # A power cut can leave zeros in place of lines that had not reached the disk.
            while (line := stream.readline()).endswith(b"}\n") and b"\0" not in line:
                rows += 1
                size += len(line)
                last = line
            stream.truncate(size)
        return Finished(rows, json.loads(last)["source"] if last else None)

    def append(self, batches: Iterable[bytes]) -> Iterator[int]:
        """Save each batch, and yield how many rows it held."""
        synced = time.monotonic()
        with self.partial.open("ab") as stream:
            for lines in batches:
                stream.write(lines)
                stream.flush()
                if time.monotonic() - synced > _SYNC_SECONDS:
                    os.fsync(stream.fileno())
                    synced = time.monotonic()
                yield lines.count(b"\n")
            os.fsync(stream.fileno())

    def records(self) -> Iterator[Record]:
        with self.partial.open("rb") as stream:
            yield from map(json.loads, stream)

    def _read_state(self) -> _State | None:
        if not self.state.exists():
            for path in (self.output, self.partial):
                if path.exists() and path.stat().st_size:
                    raise InputError(f"{path} is from a scan whose state is lost. {_RESTART}")
            return None
        try:
            return _State.model_validate(json.loads(self.state.read_bytes()))
        except (ValueError, RecursionError):
            message = f"{self.state} is damaged, or from a later WMTrace. {_RESTART}"
            raise InputError(message) from None

    def _save(self, state: _State) -> None:
        write_atomically(self.state, json.dumps(state.model_dump(), indent=1).encode(), mode=0o600)
        self._saved = state


def _is_state(path: Path) -> bool:
    """A crash can cut the first line short, or leave zeros in its place."""
    with path.open("rb") as stream:
        opening = b"".join(stream.read(20).split())
    return opening.startswith((b"\0", b'{"format":')) or b'{"schema_version":'.startswith(
        opening[:18]
    )


def _digest_files(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for done, path in enumerate(files):
        progress.report("Checking the inputs", done, len(files))
        digest.update(os.fsencode(path) + b"\0")
        try:
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        except OSError:  # The scan will record it as an error.
            digest.update(b"unreadable")
    return digest.hexdigest()


def _digest_keys(job: ScanJob, salt: str) -> str:
    """Salted and slow, so that it is no short cut to guessing a key."""
    keys = job.keyring or demo_keyring()
    tables = [(name, key.dialect, key_identity(key)) for name, key in keys.items()]
    return hashlib.pbkdf2_hmac("sha256", json.dumps(tables).encode(), salt.encode(), 100_000).hex()
