"""Finds or builds the environment of a project in a folder, without writing to the folder."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from typebench.contracts.progress import Progress
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.storage import read_text, read_toml
from typebench.provision import environments


def _requirement_lines(file: Path, seen: frozenset[Path] = frozenset()) -> list[str]:
    """Local paths such as `-e .` are skipped: installing one writes to the project."""
    lines: list[str] = []
    for line in re.sub(r"\\\r?\n", " ", read_text(file)).splitlines():
        line = re.sub(r"(^|\s)(#|--hash).*", "", line).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            if (other := (file.parent / included[1]).resolve()) not in seen:
                lines += _requirement_lines(other, seen | {other})
        elif re.match(r"\w|--(extra-)?index-url|-i\s", line) and "file:" not in line:
            lines.append(line)
    return lines


def declared(folder: Path) -> tuple[list[str], str]:
    """The project's requirements, and the file that gives them."""
    if (folder / "pyproject.toml").is_file():
        project = read_toml(folder / "pyproject.toml").get("project", {})
        if requirements := project.get("dependencies"):
            return list(map(str, requirements)), "pyproject.toml"
    if (folder / "requirements.txt").is_file():
        return _requirement_lines(folder / "requirements.txt"), "requirements.txt"
    return [], ""


def _python_in(folder: Path) -> Path:
    return folder / "bin" / "python" if folder.is_dir() else folder


def choose_python(
    spec: ProjectSpec, folder: Path, pins: Sequence[str], progress: Progress
) -> tuple[Path, str]:
    """The interpreter whose packages the checkers will see, and how it was chosen."""
    if spec.python:
        return _python_in(Path(spec.python)), f"{spec.python}, as given"
    # A package's environment and metadata lie above it.
    while (folder / "__init__.py").exists() and not (folder / "pyproject.toml").exists():
        if folder == folder.parent:
            break
        folder = folder.parent
    if folder.name == "src":
        folder = folder.parent
    if not spec.dependencies:
        for name in (".venv", "venv", "env"):
            if (folder / name / "pyvenv.cfg").is_file():
                return _python_in(folder / name), f"the project's {name}"
    requirements, file = declared(folder)
    requirements += spec.dependencies
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if not requirements and active and spec.path:
        return _python_in(Path(active)), "the active environment (no dependencies are declared)"

    what = f"the dependencies of {spec.name}"
    options = [f"--python-version={spec.python_version}"] if spec.python_version else []

    def build(prefix: Path) -> None:
        environments.create(prefix, requirements, what, pins=pins, options=options)

    prefix = environments.cached("projects", (requirements, options, pins), build, progress, what)
    if not requirements:
        return _python_in(prefix), "empty (no dependencies are declared)"
    return _python_in(prefix), f"installed from {file or 'the suite file'}"
