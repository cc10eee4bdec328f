"""Chooses the files to check, leaving out those that the checkers would disagree about."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from typebench.adapters import ADAPTERS
from typebench.contracts.errors import TypebenchError

MAX_FILES = 100_000
MAX_BYTES = 2**30

_NEVER_SOURCE = {"__pycache__", "node_modules", "tests"}
_SOURCE_ONLY_AS_PACKAGE = {"build", "dist", "venv"}
_BESIDE_THE_SOURCE = {"benchmarks", "doc", "docs", "examples", "scripts", "test", "testing"}
_TOOL_SCRIPTS = ("conftest.py", "noxfile.py", "setup.py", "test_*.py", "*_test.py")

# Comments such as `# mypy: ignore-errors` configure one checker for a whole file.
_CHECKERS = "|".join(ADAPTERS).encode()
_FILE_DIRECTIVE = re.compile(
    rb"^((?:\xef\xbb\xbf)?#[ \t]*(?:%b|type(?=:[ \t]*ignore))):" % _CHECKERS, re.MULTILINE
)


@dataclass(frozen=True)
class Sources:
    chosen: list[str]
    files: dict[str, bytes]
    notes: list[str]


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file() or (folder / "__init__.pyi").is_file()


def _is_module(path: Path) -> bool:
    return path.suffix in (".py", ".pyi") and "." not in path.stem and path.is_file()


def _may_hold_source(folder: Path) -> bool:
    return (
        folder.name.isidentifier()
        and folder.name not in _NEVER_SOURCE
        and (folder.name not in _SOURCE_ONLY_AS_PACKAGE or _is_package(folder))
        and not (folder / "pyvenv.cfg").exists()
        and not (folder / "conda-meta").exists()
    )


def may_hold_packages(folder: Path) -> bool:
    """Whether projects found under this folder would be the repository's own."""
    return not (
        folder.name.startswith(".")
        or folder.name in _NEVER_SOURCE | _SOURCE_ONLY_AS_PACKAGE | _BESIDE_THE_SOURCE
        or (folder / "pyvenv.cfg").exists()
        or (folder / "conda-meta").exists()
        or _is_package(folder)
    )


def _walk(top: Path) -> list[Path]:
    if not top.is_dir():
        return [top] if _is_module(top) else []
    found: list[Path] = []
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if _may_hold_source(Path(parent, name)))
        found += filter(_is_module, (Path(parent, name) for name in sorted(names)))
        if len(found) > MAX_FILES:
            raise TypebenchError(f"{top} has over {MAX_FILES:,} files. Narrow it with --source.")
    return found


def _top_level(folder: Path) -> list[Path]:
    """The packages and modules in a folder, or the folder itself if it is a package."""
    if folder.name != "src" and folder.name.isidentifier() and _is_package(folder):
        return [folder]
    if (folder / "src").is_dir() and _walk(folder / "src"):
        return [folder / "src"] if _imports_src(folder / "src") else _children(folder / "src")
    return _children(folder)


def _imports_src(src: Path) -> bool:
    """Some projects use `src` as the name of their package."""
    pattern = re.compile(rb"^(?:from|import) src\b|^from \.", re.MULTILINE)
    absolute = re.compile(rb"^(?:from|import) src\b", re.MULTILINE)
    return any(
        (pattern if path.parent == src else absolute).search(path.read_bytes())
        for path in _walk(src)
    )


def _children(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if path.name not in _BESIDE_THE_SOURCE
        and path.stem != "__init__"
        and not any(fnmatch(path.name, script) for script in _TOOL_SCRIPTS)
        and (not path.is_dir() or _may_hold_source(path))
        and _walk(path)
    ]


def _is_shadowed(path: Path) -> bool:
    """By its stub, or by a package of its name. Only some checkers look at such a file."""
    has_stub = path.suffix == ".py" and path.with_suffix(".pyi").exists()
    return has_stub or _is_package(path.with_suffix(""))


def _named(folder: Path, sources: Sequence[str]) -> list[Path]:
    tops: list[Path] = []
    for source in sources:
        path = Path(os.path.abspath(folder / source))
        if not path.exists():
            raise TypebenchError(f"The source {path} does not exist. Give a package or a module.")
        is_container = path.is_dir() and (path == folder or path.name == "src")
        tops += _top_level(path) if is_container else [path]
    return tops


def read_sources(folder: Path, sources: Sequence[str] = (), exclude: Sequence[str] = ()) -> Sources:
    """Each chosen package or module is placed at the root of the copy, under its own name."""
    tops = _named(folder, sources) if sources else _top_level(folder)
    paths: dict[str, Path] = {}
    for top in tops:
        for path in _walk(top):
            name = path.relative_to(top.parent).as_posix()
            spellings = (name, os.path.relpath(path, folder))
            if any(_matches(spelling, pattern) for spelling in spellings for pattern in exclude):
                continue
            if paths.setdefault(name, path) != path:
                raise TypebenchError(f"Two sources both provide {name}. Leave one out.")
    shadowed = {name for name, path in paths.items() if _is_shadowed(path)}
    paths = {name: path for name, path in paths.items() if name not in shadowed}
    if not paths:
        raise TypebenchError(f"Found no Python sources in {folder}. Name them with --source.")
    if sum(path.stat().st_size for path in paths.values()) > MAX_BYTES:
        raise TypebenchError(f"{folder} has over 1 GiB of source. Narrow it with --source.")

    files: dict[str, bytes] = {}
    configured = 0
    for name, path in paths.items():
        files[name], directives = _FILE_DIRECTIVE.subn(rb"\1 ", path.read_bytes())
        configured += bool(directives)
    notes = [
        f"{text}: {count}"
        for text, count in (
            ("Files left out because a stub or a package shadows them", len(shadowed)),
            ("Files whose checker-configuration comments are disabled in the copy", configured),
        )
        if count
    ]
    return Sources([os.path.relpath(top, folder) for top in tops], files, notes)


def read_libraries(folders: Iterable[Path], checked: Collection[str]) -> dict[str, bytes]:
    """The files of local packages, as they would be installed, other than the checked ones."""
    libraries: dict[str, bytes] = {}
    for top in (top for folder in folders if folder.is_dir() for top in _top_level(folder)):
        for path in [*_walk(top), *top.glob("**/py.typed")]:
            name = path.relative_to(top.parent)
            owners = [name.as_posix(), *(f"{parent}/__init__.py" for parent in name.parents)]
            if not any(owner in checked for owner in owners):
                libraries.setdefault(name.as_posix(), path.read_bytes())
    return libraries


def _matches(path: str, pattern: str) -> bool:
    return fnmatch(path, pattern) or fnmatch(path, f"{pattern.rstrip('/')}/*")
