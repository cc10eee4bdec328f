"""Reading and writing files."""

import fcntl
import io
import json
import os
import tomllib
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import SCHEMA_VERSION, Results
from typebench.contracts.record import Record

MAX_FILE_BYTES = 256 * 2**20
R = TypeVar("R", bound=Record)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TypebenchError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise TypebenchError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB. Give a smaller file.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError:
        raise TypebenchError(f"{path} is not Unicode text. Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise TypebenchError(f"{path} is not valid TOML: {error}. Correct it.") from None


def validated(model: type[R], data: object, where: str) -> R:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
            for problem in error.errors()[:5]
        ]
        raise TypebenchError(f"Correct {where}:\n  " + "\n  ".join(problems)) from None


def load_results(path: Path) -> Results:
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise TypebenchError(f"{path} is not JSON ({error}). Give a results file.") from None
    if not isinstance(data, dict) or data.get("format") != "typebench-results":
        raise TypebenchError(f"{path} is not a results file. Give one from compare or suite.")
    if isinstance(version := data.get("schema_version"), int) and version > SCHEMA_VERSION:
        raise TypebenchError(f"{path} has format version {version}. Upgrade typebench to read it.")
    return validated(Results, data, str(path))


def require_writable(path: Path) -> None:
    """Refuse a bad destination before the measurement, when it costs nothing."""
    if path.exists() and not path.is_file():
        raise TypebenchError(f"{path} is not a writable file. Give the name of a regular file.")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise TypebenchError(f"{path.parent} is not a writable folder. Create it or pick another.")


def _stored_fields(path: Path) -> dict[str, Any] | None:
    """The JSON of a file that typebench wrote. None for any other file."""
    try:
        data = json.loads(read_text(path))
    except (TypebenchError, ValueError, RecursionError):
        return None
    is_ours = isinstance(data, dict) and (
        str(data.get("format")).startswith("typebench-") or {"tool", "thread_mode"} <= data.keys()
    )
    return data if is_ours else None


def require_replaceable(path: Path) -> None:
    """Results may replace results, and no other file."""
    require_writable(path)
    if path.exists() and path.stat().st_size and _stored_fields(path) is None:
        raise TypebenchError(f"{path} exists and is not typebench's. Pick another --output.")


def unfinished_path(output: Path) -> Path:
    """Where a measurement stays until it succeeds, so that a failure costs no earlier result."""
    if output.is_file() and output.stat().st_size:
        return output.with_name(f"{output.stem}.unfinished.json")
    return output


@contextmanager
def sole_writer(path: Path) -> Generator[None]:
    """Refuses if another typebench is measuring into `path`."""
    require_writable(path)
    lock = path.resolve().with_name(f".{path.resolve().name}.lock")
    with lock.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file between our opening and locking it.
            is_ours = os.path.samestat(os.fstat(file.fileno()), lock.stat())
        except (BlockingIOError, FileNotFoundError):
            is_ours = False
        if not is_ours:
            raise TypebenchError(
                f"Another typebench is writing {path}. Wait for it, or pick another --output."
            )
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def write_atomically(path: Path, text: str) -> None:
    require_writable(path)
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save(record: Record, path: Path) -> None:
    write_atomically(path, record.model_dump_json(indent=1) + "\n")
