"""What came between two releases of a checker, or two commits of a project."""

import sys
from pathlib import Path

from packaging.version import Version

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import Progress
from typebench.contracts.scratch import scratch_folder
from typebench.provision.environments import run_helper, run_uv


def releases_between(name: str, oldest: str, newest: str, progress: Progress) -> list[str]:
    """Oldest first, without either end. Pre-releases count only if an end is one.

    uv lists no versions, so it is asked for each one's predecessor. It then follows the user's
    index, and passes over what is yanked or cannot be installed here.
    """
    found = [newest]
    wants_prereleases = Version(oldest).is_prerelease or Version(newest).is_prerelease
    resolve = ["pip", "compile", "wanted.in", "--python", sys.executable]
    resolve += ["--no-deps", "--no-header", "--no-annotate", "--only-binary=:all:"]
    resolve.append(f"--prerelease={'allow' if wants_prereleases else 'disallow'}")
    purpose = f"list the releases of {name} from {oldest}. Check that version and the network"
    with scratch_folder() as scratch:
        while Version(found[-1]) > Version(oldest):
            progress.step(f"Listing the releases of {name}: {found[-1]}")
            (scratch / "wanted.in").write_text(f"{name}<={found[-1]},!={found[-1]}")
            pinned = run_uv(resolve, purpose, scratch)
            found.append(pinned.decode().partition("==")[2].split()[0])
    return found[-2:0:-1]


def commits_between(folder: Path, oldest: str, newest: str) -> list[str]:
    """Oldest first, with both ends. A merge stands for the branch that it brought in."""

    def git(*words: str) -> list[str]:
        purpose = f"read the history from {oldest!r} to {newest!r} in {folder}. Check the names"
        return run_helper(["git", *words], purpose, folder).decode().split()

    first, last = (
        git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")[0]
        for revision in (oldest, newest)
    )
    if git("rev-list", "--max-count=1", f"{last}..{first}"):
        raise TypebenchError(
            f"{oldest} is not an ancestor of {newest}. Give one that is as --good."
        )
    descendants = set(git("rev-list", "--ancestry-path", f"{first}..{last}"))
    main_line = git("rev-list", "--first-parent", "--reverse", f"{first}..{last}")
    return [first, *(commit for commit in main_line if commit in descendants)]
