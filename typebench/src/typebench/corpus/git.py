"""Reads one commit into a scratch folder. The repository itself is never written to."""

import io
import os
import tarfile
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import Progress
from typebench.provision.environments import cached, run_helper


def top_of(folder: Path) -> Path:
    purpose = f"find the git repository of {folder}"
    answer = run_helper(["git", "rev-parse", "--show-toplevel"], purpose, folder)
    return Path(os.fsdecode(answer.rstrip(b"\n"))).resolve()


def export(folder: Path, revision: str, destination: Path) -> str:
    """Write the repository at `folder` as it was at `revision`, and return that commit's hash."""
    purpose = f"read the revision {revision!r} in {folder}. Check the name, or fetch it"
    find = ["git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
    commit = run_helper(find, purpose, folder).decode().strip()
    archive = run_helper(["git", "archive", commit], purpose, folder)
    destination.mkdir(parents=True)
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            regular = [member for member in files if member.isfile()]
            files.extractall(destination, regular, filter="data")
    except tarfile.TarError as error:
        raise TypebenchError(f"Could not {purpose}: {error}") from None
    return commit


def clone(url: str, revision: str, progress: Progress) -> Path:
    def build(folder: Path) -> None:
        run_helper(["git", "clone", "--bare", "--", url, folder], f"clone {url}. Check the address")

    return cached("repositories", (url, revision), build, progress, url)
