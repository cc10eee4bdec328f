"""Writing a file so that a crash leaves either the old contents or the new."""

import os
import tempfile
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, mode: int) -> None:
    """Replace the file, or the target of a link, with `data` and permission bits `mode`."""
    path = path.resolve()
    descriptor, staged = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        os.chmod(staged, mode)
        os.replace(staged, path)
    finally:
        Path(staged).unlink(missing_ok=True)
