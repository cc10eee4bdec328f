"""Finds or builds the environment of a project in a folder, without writing to the folder."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from typebench.contracts.progress import Progress
from typebench.contracts.runconfig import ProjectSpec
from typebench.corpus.workspace import Workspace
from typebench.provision import environments


def _python_in(folder: Path) -> Path:
    return folder / "bin" / "python" if folder.is_dir() else folder


def choose_python(
    spec: ProjectSpec, workspace: Workspace, tree: Path, pins: Sequence[str], progress: Progress
) -> tuple[Path, str, list[Path]]:
    """The interpreter whose packages the checkers will see, how it was chosen, and local ones."""
    project = workspace.project
    inside = [m for m in workspace.members if m.folder.is_relative_to(project.folder)]
    lines = [line for m in (project, *inside) for line in m.requirements] + spec.dependencies
    needs = workspace.needs(lines, spec.python_version or f"3.{sys.version_info.minor}")
    local = [manifest.folder for manifest in needs.local]
    if spec.python:
        return _python_in(Path(spec.python)), f"{spec.python}, as given", local
    if not spec.dependencies:
        for manifest in (project, workspace.root):
            folder = tree / manifest.folder.relative_to(workspace.top)
            for name in (".venv", "venv", "env"):
                if (folder / name / "pyvenv.cfg").is_file():
                    return _python_in(folder / name), f"the project's {name}", local
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if not lines and active and spec.path:
        chosen = "the active environment (no dependencies are declared)"
        return _python_in(Path(active)), chosen, local

    what = f"the dependencies of {spec.name}"
    options = [f"--python-version={spec.python_version}"] if spec.python_version else []
    requirements = [*project.options, *needs.external]
    excluded = sorted(workspace.local)

    def build(prefix: Path) -> None:
        environments.create(
            prefix, requirements, what, pins=pins, options=options, excluded=excluded
        )

    key = ("folder", requirements, options, pins, excluded)
    prefix = environments.cached("projects", key, build, progress, what)
    if not lines:
        return _python_in(prefix), "empty (no dependencies are declared)", local
    return _python_in(prefix), f"installed from {project.declared_in or 'the suite file'}", local
