"""Reads one commit into a scratch folder. The repository itself is never written to."""

import io
import os
import tarfile
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import Progress
from typebench.corpus.layout import python_files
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
    # An archive lacks what is marked export-ignore.
    for entry in _listed(["ls-tree", "-rz", commit], folder):
        facts, _, name = entry.partition("\t")
        is_source = facts.startswith("100") and name.endswith((".py", ".pyi"))
        if is_source and ".." not in name.split("/") and not (destination / name).exists():
            read = ["git", "cat-file", "blob", facts.split()[2]]
            _write(destination / name, run_helper(read, purpose, folder))
    return commit


def add_unversioned(working_tree: Path, destination: Path) -> None:
    """Copy the sources that no export holds: ignored ones, links, and those of submodules.

    The working tree is measured with them, so a revision must be too.
    """
    versioned = set(
        _listed(["ls-files", "-z", "--cached", "--others", "--exclude-standard"], working_tree)
    )
    for path in python_files(working_tree):
        name = path.relative_to(working_tree).as_posix()
        if (name not in versioned or path.is_symlink()) and not (destination / name).exists():
            _write(destination / name, path.read_bytes())


def _listed(words: list[str], folder: Path) -> list[str]:
    answer = run_helper(["git", *words], f"list the files of {folder}", folder)
    return os.fsdecode(answer).split("\0")


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def clone(url: str, revision: str, progress: Progress) -> Path:
    def build(folder: Path) -> None:
        run_helper(["git", "clone", "--bare", "--", url, folder], f"clone {url}. Check the address")

    return cached("repositories", (url, revision), build, progress, url)
