"""A project with parts taken away, so that any checker shows what those parts cost it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path, PurePath

from typebench.contracts.work import Project

# Importers of such a module get Any for every name, and no error that would take time to report.
_STAND_IN = b"from typing import Any\n\ndef __getattr__(name: str) -> Any: ...\n"
# An annotation, so that a lazy checker reads the builtins.
_SMALLEST_PROJECT = {"start_up.py": b"value: int = 0\n"}


@dataclass(frozen=True)
class Dependency:
    """An installed distribution, or a local package that is not checked."""

    name: str
    installed: frozenset[Path] = frozenset()
    libraries: frozenset[str] = frozenset()


def _top_package(folder: Path, file: PurePath) -> Path:
    """Below any namespace, such as `google`, that other distributions share."""
    above = (folder / parent for parent in reversed(file.parents[:-1]))
    return next((path for path in above if any(path.glob("__init__.py*"))), folder / file)


def dependencies_of(project: Project) -> dict[str, Dependency]:
    found: dict[str, Dependency] = {}
    for folder in project.interpreter.site_packages:
        for package in metadata.distributions(path=[str(folder)]):
            sources = [file for file in package.files or () if file.suffix in (".py", ".pyi")]
            tops = {_top_package(folder, file) for file in sources if ".." not in file.parts}
            if tops:
                found[package.name] = Dependency(package.name, installed=frozenset(tops))
    for top in {path.split("/")[0] for path in project.libraries}:
        name = f"{top} (local)"
        paths = frozenset(path for path in project.libraries if path.split("/")[0] == top)
        found[name] = Dependency(name, libraries=paths)
    return dict(sorted(found.items()))


def without_files(project: Project, paths: Collection[str]) -> Project:
    return replace(project, files=project.files | dict.fromkeys(paths, _STAND_IN))


def without_dependencies(project: Project, dependencies: Collection[Dependency]) -> Project:
    hidden = project.interpreter.hidden.union(*(item.installed for item in dependencies))
    local = frozenset[str]().union(*(item.libraries for item in dependencies))
    libraries = {path: code for path, code in project.libraries.items() if path not in local}
    interpreter = replace(project.interpreter, hidden=hidden)
    return replace(project, interpreter=interpreter, libraries=libraries)


def with_one_line(project: Project) -> Project:
    info = project.info.model_copy(update={"files": len(_SMALLEST_PROJECT)})
    return replace(project, info=info, files=_SMALLEST_PROJECT)


def overlaid(project: Project) -> Project:
    """Hiding a package takes an overlay. With one for the whole project too, only that differs."""
    nothing = Dependency("", installed=frozenset({Path("typebench-hides-nothing")}))
    return without_dependencies(project, [nothing])
