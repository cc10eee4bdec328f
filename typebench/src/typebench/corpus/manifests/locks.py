"""Lock files. Each is read as a list of versions for uv to prefer, so all behave alike."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from packaging.utils import canonicalize_name
from packaging.version import Version

from typebench.contracts.errors import TypebenchError
from typebench.contracts.storage import read_text, read_toml

_NAMES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "pylock.*.toml", "Pipfile.lock")


@dataclass
class Lock:
    file: str = ""
    # As `name==version`. A lock may hold several versions, for several Pythons.
    pins: list[str] = field(default_factory=list)
    # Entries of `[tool.uv.sources]` for the packages that are locked to a commit.
    commits: dict[str, dict[str, str]] = field(default_factory=dict)
    local: list[str] = field(default_factory=list)


def read_lock(folders: Iterable[Path]) -> Lock:
    """The first lock file in any of these folders."""
    files = (file for folder in folders for name in _NAMES for file in sorted(folder.glob(name)))
    if not (file := next(files, None)):
        return Lock()
    lock = Lock(file.name)
    try:
        for package in _packages(file):
            _add(lock, package)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise TypebenchError(
            f"{file} cannot be read ({error!r}). Lock again, or name an environment with --python."
        ) from None
    return lock


def _packages(file: Path) -> list[dict[str, Any]]:
    if file.name != "Pipfile.lock":
        document = read_toml(file)
        return document.get("package") or document.get("packages") or []
    document = json.loads(read_text(file))
    entries = document.get("develop", {}) | document.get("default", {})
    return [{"name": name, **entry} for name, entry in entries.items()]


def _add(lock: Lock, package: dict[str, Any]) -> None:
    name = canonicalize_name(package["name"])
    source = package.get("source", {})
    is_folder = (
        source.keys() & {"directory", "editable", "virtual"}
        or source.get("type") == "directory"
        or "directory" in package
    )
    if is_folder:
        lock.local.append(name)
    elif commit := _commit(package, source):
        lock.commits[name] = {key: value for key, value in commit.items() if value}
    elif version := package.get("version", "").removeprefix("=="):
        # Poetry may give one marker for each group, which rules nothing out.
        marker = package.get("marker") or package.get("markers") or ""
        marker = " or ".join(f"({m})" for m in package.get("resolution-markers", ())) or marker
        is_plain = isinstance(marker, str) and not any(w in marker for w in ("extra", "groups"))
        pin = f"{name}=={Version(version)}"
        lock.pins.append(f"{pin} ; {marker}" if marker and is_plain else pin)


def _commit(package: dict[str, Any], source: dict[str, Any]) -> dict[str, str | None] | None:
    if "git" in source:  # uv
        url = urlsplit(source["git"])
        address = url._replace(query="", fragment="").geturl()
        subdirectory = parse_qs(url.query).get("subdirectory", [""])[0]
        return {"git": address, "rev": url.fragment, "subdirectory": subdirectory}
    if source.get("type") == "git":  # Poetry
        entry = source
        address, revision = entry["url"], entry.get("resolved_reference")
    elif entry := package.get("vcs"):  # pylock
        address, revision = entry["url"], entry["commit-id"]
    elif "git" in package:  # PDM and Pipenv
        entry = package
        address, revision = entry["git"], entry.get("revision") or entry.get("ref")
    else:
        return None
    return {"git": address, "rev": revision, "subdirectory": entry.get("subdirectory")}
