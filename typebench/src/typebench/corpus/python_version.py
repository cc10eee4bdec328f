"""Which Python a project is for."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from typebench.contracts.errors import TypebenchError
from typebench.contracts.storage import read_text
from typebench.provision.environments import NEWEST_PYTHON, OUR_PYTHON

_OLDEST_MINOR = 8


def _minor(version: str) -> int:
    return int(version.split(".")[1])


def allows(ranges: Iterable[str], version: str) -> bool:
    """Whether some release of this version, such as 3.14.2 for `3.14`, is in every range."""
    try:
        allowed = SpecifierSet(",".join(filter(None, ranges)))
    except InvalidSpecifier as error:
        raise TypebenchError(
            f"The project's required Python cannot be read ({error}). Give --python-version."
        ) from None
    return any(allowed.contains(f"{version}.{patch}") for patch in range(100))


def pinned_version(folders: Iterable[Path]) -> str | None:
    for file in (f / name for f in folders for name in (".python-version", "runtime.txt")):
        text = read_text(file) if file.is_file() else ""
        if version := re.search(r"^\s*(?:c?python|pypy)?[-@]?(3\.\d+)", text, re.MULTILINE):
            return version[1]
    return None


def candidate_versions(ranges: Sequence[str], pinned: str | None) -> list[str]:
    """In the order to try: the pinned one alone, or else ours, the later ones and the earlier."""
    if pinned and allows(ranges, pinned):
        return [pinned]
    ours = _minor(OUR_PYTHON)
    later = range(ours, max(ours, _minor(NEWEST_PYTHON)) + 1)
    minors = [*later, *reversed(range(_OLDEST_MINOR, ours))]
    if versions := [f"3.{minor}" for minor in minors if allows(ranges, f"3.{minor}")]:
        return versions
    required = ", ".join(filter(None, ranges))
    raise TypebenchError(
        f"The project requires Python {required}, and none from 3.{_OLDEST_MINOR} to "
        f"{NEWEST_PYTHON} fits. Give --python-version."
    )
