"""Finds a folder's top-level packages and modules: the names that its code is imported by."""

import os
import sys
from collections.abc import Collection
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.corpus.imports import imported_modules
from typebench.corpus.manifests import is_project

MAX_FILES = 100_000

_NEVER_SOURCE = {"__pycache__", "__pypackages__", "node_modules", "site-packages"}
_SOURCE_ONLY_AS_PACKAGE = {"build", "dist", "venv"}
# Where a project keeps its packages when `src` is missing or is for another language.
_OTHER_ROOTS = ("lib", "python")
_NATIVE_SUFFIXES = (".c", ".cc", ".cpp", ".cu", ".h", ".hpp", ".rs")
_TEST_FOLDERS = {"test", "testing", "tests"}
_BESIDE_THE_SOURCE = {"benchmarks", "doc", "docs", "example", "examples", "scripts"}
_TEST_FILES = ("conftest.py", "test_*.py", "*_test.py")
_TOOL_SCRIPTS = {"noxfile.py", "setup.py"}


def is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file() or (folder / "__init__.pyi").is_file()


def is_test(path: Path) -> bool:
    return path.name in _TEST_FOLDERS or any(fnmatch(path.name, glob) for glob in _TEST_FILES)


def is_generated(folder: Path) -> bool:
    """Environments, caches and build output, whose files are nobody's sources."""
    return (
        folder.name.startswith(".")
        or folder.name in _NEVER_SOURCE
        or (folder.name in _SOURCE_ONLY_AS_PACKAGE and not is_package(folder))
        or os.path.exists(folder / "pyvenv.cfg")
        or os.path.exists(folder / "conda-meta")
    )


def may_hold_projects(folder: Path) -> bool:
    """Whether projects found under this folder would be the repository's own."""
    is_aside = folder.name in _BESIDE_THE_SOURCE or is_test(folder)
    return not (is_aside or is_generated(folder) or is_package(folder))


def may_hold_requirements(folder: Path) -> bool:
    """Whether a list in this folder would be the project's, and not that of its docs or tests."""
    return folder.name == "scripts" or may_hold_projects(folder)


def import_name(top: Path) -> str:
    """A package of stubs, `django-stubs`, is imported as `django`."""
    return top.name.removesuffix("-stubs")


def python_files(top: Path) -> list[Path]:
    if not top.is_dir():
        return [top] if top.suffix in (".py", ".pyi") and top.is_file() else []
    found: list[Path] = []
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not is_generated(Path(parent, name)))
        paths = (Path(parent, name) for name in sorted(names) if name.endswith((".py", ".pyi")))
        found += filter(Path.is_file, paths)
        if len(found) > MAX_FILES:
            raise TypebenchError(f"{top} has over {MAX_FILES:,} files. Narrow it with --source.")
    return found


def _holds_package(folder: Path) -> bool:
    return any(path.stem == "__init__" for path in python_files(folder))


def _is_native_code(folder: Path) -> bool:
    """An extension's sources, where any Python is a helper script."""
    native = sum(path.suffix in _NATIVE_SUFFIXES for path in folder.rglob("*"))
    return native > len(python_files(folder)) and not _holds_package(folder)


class Layout:
    """`members` are the folders of a workspace's members, which belong even beside a package."""

    def __init__(self, members: Collection[Path] = (), *, tests: bool = False) -> None:
        self._members = members
        self._tests = tests
        self._imports = cache(self._read_imports)

    def tops(self, folder: Path) -> list[Path]:
        if folder.name != "src" and import_name(folder).isidentifier() and is_package(folder):
            return [folder]
        found = self._tops_in(folder)
        for member in self._members:
            is_covered = any(top.is_relative_to(member) for top in found)
            if folder in member.parents and not is_covered and self._is_wanted(member, folder):
                found += self.tops(member)
        if not found:
            # There is nothing else for these to be beside.
            aside = [folder / name for name in sorted(_BESIDE_THE_SOURCE)]
            found = [top for path in aside if path.is_dir() for top in self._tops_under(path)]
        return list(dict.fromkeys(found))

    def named(self, path: Path) -> list[Path]:
        """The tops of something that the user asked for by name."""
        if not path.is_dir() or is_test(path) or (is_package(path) and path.name != "src"):
            return [path]
        return self.tops(path) if is_project(path) else self._tops_under(path)

    def _is_wanted(self, path: Path, folder: Path) -> bool:
        steps = list(map(Path, path.relative_to(folder).parts))
        if any(step.name in _BESIDE_THE_SOURCE | _TOOL_SCRIPTS for step in steps):
            return False
        return self._tests or not any(map(is_test, steps))

    def _tops_in(self, folder: Path) -> list[Path]:
        children = [
            path
            for path in sorted(folder.iterdir())
            if self._is_wanted(path, folder)
            and path.stem != "__init__"
            and not (path.is_dir() and is_generated(path))
            and python_files(path)
        ]
        tests = [path for path in children if is_test(path)]
        packages = [p for p in children if is_package(p) and import_name(p).isidentifier()]
        if folder / "src" in children and not _is_native_code(folder / "src"):
            return self._tops_under(folder / "src") + tests
        is_distribution = (folder / "setup.py").exists() or (folder / "pyproject.toml").exists()
        if is_distribution and set(packages) <= set(tests):
            for root in (folder / name for name in _OTHER_ROOTS):
                if root in children and self._is_root_of_packages(root):
                    return self._tops_in(root) + tests
        # Beside a project's own packages or members, other folders are its tools and samples.
        has_main_code = is_project(folder) and (
            any(package not in tests for package in packages)
            or any(folder in member.parents for member in self._members)
        )
        tops: list[Path] = []
        for path in children:
            if path in packages or path in tests or not path.is_dir():
                tops.append(path)
            elif is_project(path):
                tops += [] if has_main_code else self.tops(path)
            elif any(path.name in self._imports(other) for other in (path, *packages)):
                tops.append(path)
            elif not has_main_code:
                tops += self._tops_under(path)
        return tops

    def _is_root_of_packages(self, folder: Path) -> bool:
        """As against a namespace package, which is imported by its own name."""
        holds_packages = any(map(is_package, folder.iterdir()))
        return holds_packages and folder.name not in self._imports(folder.parent)

    def _tops_under(self, folder: Path) -> list[Path]:
        """The folder itself if it is a namespace package, else the things in it."""
        children = [path for path in folder.iterdir() if python_files(path)]
        modules = [path for path in children if not path.is_dir()]
        imported = self._imports(folder)
        if folder.name in imported or any("" in self._imports(path) for path in modules):
            return [folder] if folder.name.isidentifier() else self._tops_in(folder)
        siblings = {path.stem for path in children} - sys.stdlib_module_names
        is_import_root = (
            folder.name == "src"
            or not folder.name.isidentifier()
            or bool(siblings & imported)
            or any(is_project(path) for path in children)
            or any(folder in member.parents for member in self._members)
        )
        beside = [
            path for path in folder.parent.iterdir() if path.suffix == ".py" and path.is_file()
        ]
        if folder.name != "src" and any(folder.name in self._imports(path) for path in beside):
            return [folder]
        return self._tops_in(folder) if is_import_root else [folder]

    def _read_imports(self, path: Path) -> set[str]:
        return {name for file in python_files(path) for name in imported_modules(file.read_bytes())}
