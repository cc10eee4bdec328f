"""From a ProjectSpec to the sources and interpreter that every checker gets."""

import hashlib
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import ProjectInfo
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.scratch import scratch_folder
from typebench.contracts.storage import validated
from typebench.contracts.work import Project
from typebench.corpus import git
from typebench.corpus.catalog import CORPUS, LOCKS, PYTHON_VERSION
from typebench.corpus.dependencies import choose_python
from typebench.corpus.isolation import isolate
from typebench.corpus.sources import read_libraries, read_sources
from typebench.corpus.workspace import Workspace
from typebench.provision import environments


def locate(text: str) -> ProjectSpec:
    """A corpus name, a release or a folder, as a user types it. `./click` is the folder.

    >>> locate("Flask==3.1.0").pypi
    'Flask==3.1.0'
    """
    if text.lower() in CORPUS:
        return ProjectSpec(name=text.lower())
    folder = Path(text).expanduser().resolve()
    if (release := re.fullmatch(r"(\w[\w.-]*)(\[[\w,-]+\])?==(\S+)", text)) and not folder.is_dir():
        version = environments.release_version(release[1], release[3])
        fields = {"name": release[1].lower(), "pypi": f"{release[1]}{release[2] or ''}=={version}"}
        return validated(ProjectSpec, fields, "the project")
    if not text or not folder.is_dir():
        raise TypebenchError(
            f"{text!r} is neither a folder nor a corpus project ({', '.join(CORPUS)}). "
            "For a release on PyPI, write NAME==VERSION or NAME==latest."
        )
    return ProjectSpec(name=folder.name or "root", path=str(folder))


def check_exists(spec: ProjectSpec) -> None:
    if spec.path and not Path(spec.path).is_dir():
        raise TypebenchError(f"{spec.path} is not a folder. Correct the path of {spec.name}.")
    if not (spec.path or spec.pypi or spec.git or spec.name in CORPUS):
        raise TypebenchError(
            f"{spec.name!r} is not a corpus project ({', '.join(CORPUS)}). "
            "Give it a path, pypi or git."
        )


def prepare(spec: ProjectSpec, progress: Progress = SILENT, pins: Sequence[str] = ()) -> Project:
    """Read the project's sources and find or install its environment, running none of its code.

    `pins` holds the dependencies at the versions of an earlier run.

        print(prepare(locate("click")).info.lines)
    """
    check_exists(spec)
    if not (spec.path or spec.git):
        return _from_release(spec, progress, pins)
    if not spec.commit:
        return _from_folder(spec, "folder", Path(spec.path or ""), None, progress, pins)
    with scratch_folder() as scratch:
        if spec.path:
            tree = git.top_of(Path(spec.path))
            copy = scratch / tree.name
            commit = git.export(tree, spec.commit, copy)
            folder = copy / Path(spec.path).resolve().relative_to(tree)
        else:
            tree = folder = copy = scratch / "checkout"
            commit = git.export(git.clone(spec.git or "", spec.commit, progress), spec.commit, copy)
        if not folder.is_dir():
            raise TypebenchError(f"{spec.path} is not in commit {commit}. Pick a later one.")
        return _from_folder(spec, f"commit {commit}", folder, (tree, copy), progress, pins)


def _from_folder(
    spec: ProjectSpec,
    origin: str,
    folder: Path,
    exported: tuple[Path, Path] | None,
    progress: Progress,
    pins: Sequence[str],
) -> Project:
    """For a revision, `exported` is the working tree and the copy that holds `folder`."""
    workspace = Workspace(folder, exported and exported[1])
    tree = exported[0] if exported else workspace.top
    python, chosen, local = choose_python(spec, workspace, tree, pins, progress)
    project = _assemble(spec, origin, folder, python, chosen)
    isolated = isolate(project.interpreter, tree)
    local += [workspace.top / path for path in (*isolated.import_roots, *isolated.projects)]
    libraries = read_libraries(local, project.files)
    return replace(project, interpreter=isolated.interpreter, libraries=libraries)


def _from_release(spec: ProjectSpec, progress: Progress, pins: Sequence[str]) -> Project:
    options: list[str] = []
    if spec.pypi:
        release, requirements = spec.pypi, [spec.pypi, *spec.dependencies]
    else:
        release, pins, options = CORPUS[spec.name].release, (), ["--require-hashes"]
        requirements = [(LOCKS / f"{spec.name}.txt").read_text()]
        spec = spec.model_copy(
            update={
                "python_version": spec.python_version or PYTHON_VERSION,
                "sources": spec.sources or list(CORPUS[spec.name].packages),
            }
        )
    # Checkers only read these files, so they need not suit the interpreter that we run on.
    if spec.python_version:
        options.append(f"--python-version={spec.python_version}")

    def build(prefix: Path) -> None:
        environments.create(prefix, requirements, release, pins=pins, options=options)
        _move_out(release, spec.sources, environments.site_packages(prefix), prefix / "source")

    prefix = environments.cached(
        "projects", (requirements, options, pins, spec.sources), build, progress, release
    )
    chosen = "installed with the release" if spec.pypi else "the corpus lock"
    python = Path(spec.python) if spec.python else prefix / "bin" / "python"
    return _assemble(spec, release, prefix / "source", python, spec.python or chosen)


def _move_out(release: str, sources: list[str], site_packages: Path, destination: Path) -> None:
    """So that no checker can take the project for one of its own dependencies."""
    name = re.split(r"[\[=]", release)[0]
    package = next(iter(metadata.distributions(name=name, path=[str(site_packages)])))
    for file in package.files or ():
        wanted = not sources or any(file.is_relative_to(source) for source in sources)
        if wanted and file.suffix in (".py", ".pyi") and ".." not in file.parts:
            os.renames(site_packages / file, destination / file)
    destination.mkdir(exist_ok=True)


def _assemble(spec: ProjectSpec, origin: str, folder: Path, python: Path, chosen: str) -> Project:
    sources = read_sources(folder, spec.sources, spec.exclude)
    interpreter = environments.describe(python)
    digest = hashlib.sha256()
    for name, content in sorted(sources.files.items()):
        digest.update(b"%b\0%d\0%b" % (os.fsencode(name), len(content), content))
    info = ProjectInfo(
        origin=origin,
        sources=sources.chosen,
        files=len(sources.files),
        lines=sum(len(content.splitlines()) for content in sources.files.values()),
        digest=digest.hexdigest(),
        python_version=spec.python_version or interpreter.version,
        platform=sys.platform,
        environment=chosen,
        packages=environments.installed(interpreter.search_path),
        notes=sources.notes,
    )
    return Project(info, sources.files, interpreter, spec.allow_unresolved)
