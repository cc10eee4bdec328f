"""Temporary folders that go when typebench does, even if it is killed. They hold users' sources."""

import atexit
import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Generator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_IN_USE = "typebench-run-"


def _remove_abandoned(parent: Path) -> None:
    """For what a power cut leaves, or a kill that takes the janitor too."""
    for folder in parent.glob(f"{_IN_USE}*"):
        with suppress(OSError):
            handle = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(handle).st_uid == os.getuid():
                    shutil.rmtree(folder)
            finally:
                os.close(handle)


@cache
def _folder_of_this_process(parent: Path) -> Path:
    _remove_abandoned(parent)
    # It is locked, for as long as we live, before it gets a name that others would sweep.
    new = Path(tempfile.mkdtemp(prefix="typebench-", dir=parent))
    fcntl.flock(os.open(new, os.O_RDONLY), fcntl.LOCK_EX)
    folder = new.rename(parent / new.name.replace("typebench-", _IN_USE))
    # Its input ends when we do. The second try is for a checker that was still writing.
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", 'read _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }', folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(janitor.communicate)
    return folder


@contextmanager
def scratch_folder() -> Generator[Path]:
    parent = _folder_of_this_process(Path(tempfile.gettempdir()).resolve())
    with tempfile.TemporaryDirectory(prefix="", dir=parent) as folder:
        yield Path(folder)
