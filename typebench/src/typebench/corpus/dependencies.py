"""Finds or builds the environment of a project in a folder, without writing to the folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from typebench.contracts.progress import Progress
from typebench.contracts.runconfig import ProjectSpec
from typebench.corpus.declarations import declared
from typebench.provision import environments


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
