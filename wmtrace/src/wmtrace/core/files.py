"""Writing a file so that a crash leaves either the old contents or the new."""

import os
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(path: Path, *, mode: int) -> Generator[Path]:
    """A private file to fill, which then replaces `path`, or the target of a link."""
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as stream:
            yield Path(name)
            os.fsync(stream.fileno())
        os.chmod(name, mode)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, *, mode: int) -> None:
    with staged(path, mode=mode) as stage:
        stage.write_bytes(data)
