"""Writing a file so that a crash leaves either the old contents or the new."""

import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(path: Path, *, mode: int) -> Generator[Path]:
    """A private file to fill, which then replaces `path`, or the target of a link."""
    path = path.resolve()
    with _new_file_beside(path) as stage:
        yield stage
        _flush(stage)
        stage.chmod(mode)
        stage.replace(path)


def write_atomically(path: Path, data: bytes, *, mode: int) -> None:
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # A pipe or a device must not be replaced by a file.
        return
    with staged(path, mode=mode) as stage:
        stage.write_bytes(data)


def rewrite(path: Path, data: bytes) -> None:
    """Change a file's contents, and keep its owner, mode, attributes and other names."""
    path = path.resolve()
    with _new_file_beside(path) as stage:
        stage.write_bytes(data)
        _flush(stage)
        if path.stat().st_nlink == 1 and _copy_metadata(path, stage):
            stage.replace(path)
            return
        # Only the file itself can keep what a new one cannot take over. That write is not
        # atomic, so the new contents stay beside it under this name until it is complete.
        spare = stage.rename(stage.with_suffix(".recovery"))
    try:
        stream = path.open("r+b")
    except OSError:
        spare.unlink()
        raise
    with stream:
        stream.write(data)
        stream.truncate()
    _flush(path)
    spare.unlink()


@contextmanager
def _new_file_beside(path: Path) -> Generator[Path]:
    # Not named after `path`, whose name may be as long as names can be.
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".wmtrace-")
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def _flush(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def _copy_metadata(source: Path, target: Path) -> bool:
    """False if the owner cannot be copied, as only root may give a file away."""
    wanted = source.stat()
    current = target.stat()
    if (wanted.st_uid, wanted.st_gid) != (current.st_uid, current.st_gid):
        try:
            os.chown(target, wanted.st_uid, wanted.st_gid)
        except PermissionError:
            return False
    shutil.copystat(source, target)
    os.utime(target)  # Backup and build tools go by the time of the last change.
    return True
